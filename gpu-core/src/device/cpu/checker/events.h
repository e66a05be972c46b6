// All that the checker is told of a running kernel: accesses, fences, barriers and warp meetings.
//
// A front end, such as `from_cuda/hooks.h`, reports the first two for the running thread. The
// scheduler reports the others, through `observer.h`. A front end may also declare locals
// (`locals.h`) and route the kernel's heap through `allocations.h`.

namespace ks_cpu::event {

static void check_memory(CheckedWorker& worker, uintptr_t address, size_t bytes, size_t alignment,
                         Access access) {
    if (is_write(access)) judge_suspects(worker);
    worker.checked_address = address;
    const Region* found = region_of(worker, address, bytes, access, access == Access::Read);
    if (!found) return void(worker.checked_address = 0);
    // While others run, the list of regions may move.
    const size_t position = found - worker.regions.items;
    auto region = [&]() -> const Region& { return worker.regions.items[position]; };
    if (address % alignment && region().kind != Region::Constants)
        report_misaligned(worker, region(), address, alignment);
    if (is_write(access)) {
        if (region().written) memset(region().written + (address - region().begin), 1, bytes);
        if (access <= Access::VolatileWrite) note_progress(worker);
    } else {
        if (region().can_race) watch_for_spinning(worker, address, access);
        if (region().written && access != Access::AtomicPeek &&
            find_unwritten(worker, region(), address, bytes)) {
            // If its writer has merely not run yet, the read is a race.
            if (region().can_race) let_others_run(worker);
            if (const uintptr_t element = find_unwritten(worker, region(), address, bytes))
                report_unwritten(worker, region(), element, bytes, access);
        }
    }
    if (region().can_race) check_races(worker, region(), address, bytes, access);
    worker.checked_address = 0;
}

// Comes before each read or write.
static inline void access(Site site, const void* pointer, size_t bytes, size_t alignment,
                          Access kind) {
    // A library's initialisers run outside any launch.
    if (!running || bytes == 0) return;
    CheckedWorker& worker = checked(*running);
    auto address = reinterpret_cast<uintptr_t>(pointer);
    if (address - worker.indices_begin < worker.indices_bytes && !is_write(kind)) return;
    if (address - reinterpret_cast<uintptr_t>(static_cast<Block*>(&worker)) < sizeof(Block) &&
        !is_write(kind))
        return;
    worker.last_instruction = site;
    if (!is_on_stack(worker, address, bytes))
        return check_memory(worker, address, bytes, alignment, kind);
    if (worker.thread().local_count) check_local_arrays(worker, address, bytes, kind);
    if (worker.thread().unwritten_count) check_local_variables(worker, address, kind);
}

// Comes between an atomic's read and its write of `next`. One that changes nothing is only a poll,
// though to the strict device a minimum that is not lower still writes.
static void update(Site site, const void* pointer, const void* next, size_t bytes, size_t alignment,
                   Access kind) {
    CheckedWorker& worker = checked(*running);
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    if (is_on_stack(worker, address, bytes)) return access(site, pointer, bytes, alignment, kind);
    const Region& region = *region_of(worker, address, bytes, Access::Read);
    if (invites_a_look(kind, region)) note_look(worker, address);
    const bool changes = memcmp(pointer, next, bytes) != 0;
    if (!changes && kind != Access::AtomicExchange &&
        !(is_strict(worker) && kind == Access::AtomicBound)) {
        if (region.can_race) note_poll(worker, region, address, bytes);
        return;
    }
    if (changes) note_progress(worker);
    const bool takes_a_lock =
        kind == Access::AtomicSwap && bytes == 4 && *static_cast<const unsigned*>(pointer) == 0;
    const bool was_used = takes_a_lock && was_written_strongly(worker, address);
    access(site, pointer, bytes, alignment, kind);
    if (ThreadState& thread = worker.thread(); takes_a_lock)
        thread.lock = address, thread.lock_was_used = was_used, thread.unfenced = (1 << SCOPES) - 1;
}

static void fence(Scope scope, unsigned fencing) { note_fence(checked(*running), scope, fencing); }

// Whether the running thread's atomics are for its block alone, from here on.
static void narrow(bool is_narrow) { checked(*running).thread().is_narrow = is_narrow; }

// Follows the write of an asynchronous copy, which is then taken to last until it is waited for.
static void begin_copy(void* to, size_t bytes) {
    CheckedWorker& worker = checked(*running);
    const Copy copy = {reinterpret_cast<uintptr_t>(to), unsigned(bytes),
                       worker.thread().copy_group};
    mark_copy(worker, copy.to, bytes, true);
    if (!worker.thread().copies.push(copy)) run_out_of_memory(worker);
}

static void commit_copies() { checked(*running).thread().copy_group++; }

// Ends the running thread's committed copies, but for those of its latest groups.
static void await_copies(unsigned pending_groups) {
    CheckedWorker& worker = checked(*running);
    List<Copy>& copies = worker.thread().copies;
    size_t kept = 0;
    for (const Copy copy : copies) {
        if (pending_groups == ALL_COPIES ||
            worker.thread().copy_group - copy.group > pending_groups)
            mark_copy(worker, copy.to, copy.bytes, false);
        else
            copies.items[kept++] = copy;
    }
    copies.size = kept;
}

static void count_traffic(unsigned instruction, const void* pointer, unsigned bytes, bool is_shared,
                          Traffic traffic) {
    CheckedWorker& worker = checked(*running);
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    const Touch touch = {
        worker.thread().convergence, instruction, address, (unsigned char)(worker.current % 32),
        (unsigned char)bytes,        is_shared,   traffic};
    if (!is_on_stack(worker, address, bytes) && !worker.touches.push(touch))
        run_out_of_memory(worker);
}

// A copy of 16 bytes from global to shared memory that passes by the first cache.
static void count_bypass(unsigned instruction, const void* to, const void* from) {
    List<Touch>& touches = checked(*running).touches;
    const auto before = touches.size;
    count_traffic(instruction, from, 16, false, Traffic::Bypass);
    if (touches.size > before) touches.items[before].target = reinterpret_cast<uintptr_t>(to);
}

// Each of `lanes` tells that they begin a run of instructions together.
static void count_lanes(unsigned instruction, unsigned lanes) {
    CheckedWorker& worker = checked(*running);
    Counts& counts = worker.checker->survey.counts[instruction];
    counts.lanes++;
    if (worker.current % 32 == unsigned(__builtin_ctz(lanes)))
        counts.idle_lanes += 32 - __builtin_popcount(lanes);
}

static void barrier(Worker& worker) { note_barrier(checked(worker)); }

static void grid_barrier(Worker& worker) {
    Checker& checker = *checked(worker).checker;
    checker.grid_barrier = ++checker.clock;
}

// `lanes` have met in an operation with this mask.
static void warp_meeting(Worker& worker, unsigned warp, unsigned lanes, unsigned mask) {
    note_warp_meeting(checked(worker), warp, lanes, mask);
}

}  // namespace ks_cpu::event
