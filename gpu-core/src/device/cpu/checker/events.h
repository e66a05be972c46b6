// All that the checker is told of a running kernel: accesses, fences, barriers and warp meetings.
//
// A front end, such as `from_cuda/hooks.h`, reports the first two for the running thread. The
// scheduler reports the others, through `observer.h`. A front end may also declare locals
// (`locals.h`) and route the kernel's heap through `allocations.h`.

namespace ks_cpu::event {

static void check_memory(CheckedWorker& worker, uintptr_t address, size_t bytes, size_t alignment,
                         Access access) {
    if (is_write(access)) judge_suspects(worker);
    const Region* region = &region_of(worker, address, bytes, access);
    if (address % alignment && region->kind != Region::Constants)
        report_misaligned(worker, *region, address, alignment);
    if (is_write(access)) {
        if (region->written) memset(region->written + (address - region->begin), 1, bytes);
        if (is_strong(access)) note_release(worker);
        if (access <= Access::VolatileWrite) note_progress(worker);
    } else {
        if (region->can_race) {
            // While others run, the list of regions may move.
            size_t position = region - worker.regions.items;
            watch_for_spinning(worker, address, access);
            region = worker.regions.items + position;
        }
        if (region->written && access != Access::AtomicPeek)
            check_written(worker, *region, address, bytes, access);
    }
    if (region->can_race) check_races(worker, *region, address, bytes, access);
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

// Comes between an atomic's read and its write of `next`. One that changes nothing is only a poll.
static void update(Site site, const void* pointer, const void* next, size_t bytes, size_t alignment,
                   Access kind) {
    if (memcmp(pointer, next, bytes) != 0)
        note_progress(checked(*running));
    else if (kind != Access::AtomicExchange)
        return;
    access(site, pointer, bytes, alignment, kind);
}

static void fence(Scope scope) { note_fence(checked(*running), scope); }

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
