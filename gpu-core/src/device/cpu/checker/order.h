// Which earlier accesses are certain to come before the running thread's next one.
//
// Barriers and warp operations are followed exactly. Fences are followed generously: a thread that
// reads a write atomically learns of every release up to that write's time, whatever its address.
// That costs a number where a vector clock would cost one for each thread of the grid.

namespace ks_cpu {

static Time later(Time one, Time other) { return one > other ? one : other; }

static Time acquired(CheckedWorker& worker) {
    return later(worker.acquired, worker.thread().acquired);
}

static inline bool is_ordered_by_meetings(CheckedWorker& worker, Stamp earlier,
                                          const Region& region) {
    if (earlier.time < worker.checker->grid_barrier) return true;
    if (earlier.block != unsigned(worker.block_rank)) return region.kind == Region::Shared;
    if (earlier.thread == worker.current || earlier.time < worker.last_barrier) return true;
    if (earlier.thread / 32 != worker.current / 32) return false;
    return earlier.time < later(worker.warp_states[worker.current / 32].meeting,
                                worker.thread().met[earlier.thread % 32]);
}

static bool publishes(const Release& release, Stamp earlier) {
    if (release.block != earlier.block) return false;
    return earlier.time < release.fenced.block ||
           (release.thread / 32 == earlier.thread / 32 && earlier.time < release.fenced.warp) ||
           (release.thread == earlier.thread && earlier.time < release.fenced.own);
}

static bool is_ordered_by_fences(CheckedWorker& worker, Stamp earlier) {
    const Time known = acquired(worker);
    if (earlier.time > known) return false;
    if (is_strong(Access(earlier.access)) && is_write(Access(earlier.access))) return true;

    const List<Release>& releases = worker.checker->releases;
    size_t first = 0;
    for (size_t end = releases.size; first < end;) {
        size_t middle = (first + end) / 2;
        if (releases.items[middle].time > earlier.time)
            end = middle;
        else
            first = middle + 1;
    }
    for (const Release* release = releases.items + first;
         release < releases.end() && release->time <= known; release++) {
        bool reaches =
            release->scope == DEVICE_SCOPE || release->block == unsigned(worker.block_rank);
        if (reaches && publishes(*release, earlier)) return true;
    }
    return false;
}

static void note_fence(CheckedWorker& worker, Scope scope) {
    worker.thread().fence[scope] = ++worker.checker->clock;
    worker.has_fenced[scope] = worker.warp_states[worker.current / 32].has_fenced[scope] = true;
}

static void note_acquire(CheckedWorker& worker, Time written) {
    worker.thread().acquired = later(worker.thread().acquired, written);
    worker.acquired_by_any = later(worker.acquired_by_any, written);
}

// Comes before each atomic or volatile write. A fence counts on either side of a barrier, since
// kernels both fence and then meet, and meet and then leave the fence to one thread.
static void note_release(CheckedWorker& worker) {
    Checker& checker = *worker.checker;
    ThreadState& thread = worker.thread();
    checker.clock++;
    for (unsigned short scope = 0; scope < SCOPES; scope++) {
        if (!worker.has_fenced[scope]) continue;
        bool has_warp_fenced = worker.warp_states[worker.current / 32].has_fenced[scope];
        Fenced fenced = {thread.fence[scope], has_warp_fenced ? thread.warp_meeting : 0,
                         worker.last_barrier};
        if (memcmp(&fenced, &thread.released[scope], sizeof fenced) == 0) continue;
        thread.released[scope] = fenced;
        Release release = {checker.clock, fenced, unsigned(worker.block_rank),
                           (unsigned short)worker.current, scope};
        if (!checker.releases.push(release)) run_out_of_memory(worker);
    }
}

static void note_barrier(CheckedWorker& worker) {
    worker.last_barrier = ++worker.checker->clock;
    worker.acquired = worker.acquired_by_any;
}

static void note_warp_meeting(CheckedWorker& worker, unsigned warp, unsigned lanes, unsigned mask) {
    ThreadState* threads = worker.thread_states + 32 * warp;
    Time now = ++worker.checker->clock, known = 0;
    FOR_EACH_LANE(lane, lanes) known = later(known, threads[lane].acquired);
    FOR_EACH_LANE(lane, lanes) threads[lane].acquired = known, threads[lane].warp_meeting = now;
    // Lanes that the mask names and that have returned count as having met the others.
    const unsigned size = worker.threads - 32 * warp, all = size < 32 ? (1u << size) - 1 : ~0u;
    if ((mask & all) == all) {
        worker.warp_states[warp].meeting = now;
        return;
    }
    Time met[32] = {};
    FOR_EACH_LANE(lane, lanes)
    for (unsigned other = 0; other < 32; other++)
        met[other] = later(met[other], threads[lane].met[other]);
    FOR_EACH_LANE(lane, mask) met[lane] = now;
    FOR_EACH_LANE(lane, lanes) memcpy(threads[lane].met, met, sizeof met);
}

}  // namespace ks_cpu
