// Finds two accesses of one address, at least one of them a write, that nothing orders.

namespace ks_cpu {

// One access on its way through the cells that it covers.
struct Visit {
    CheckedWorker& worker;
    const Region& region;
    Stamp stamp;
    size_t bytes;
};

[[noreturn]] static void report_race(CheckedWorker& worker, const Region& region, uintptr_t address,
                                     size_t bytes, Stamp earlier, Stamp later) {
    auto as_party = [&](Stamp stamp) {
        Access access = Access(stamp.access);
        const char* role = access > Access::VolatileWrite || access == Access::AtomicRead ||
                                   access == Access::AtomicPeek
                               ? "atomic update by"
                           : is_write(access) ? "write by"
                                              : "read by";
        auto* instruction =
            reinterpret_cast<const void*>(worker.checker->survey.library_begin + stamp.instruction);
        return Party{role, instruction, nullptr, 0, unsigned(stamp.thread), stamp.block};
    };
    const char* missing = earlier.block != later.block ? "no fence and atomic order the two blocks"
                          : earlier.thread / 32 == later.thread / 32
                              ? "no `__syncwarp` or `__syncthreads` lies between them"
                              : "no `__syncthreads` lies between them";
    stop(worker, as_party(later), as_party(earlier), "race: two threads touch %s, and %s",
         Place(region, address - region.begin, bytes).text, missing);
}

// Threads that store what is there already, such as the same flag, change nothing by their order.
static void judge_suspects(CheckedWorker& worker) {
    unsigned count = worker.suspect_count;
    worker.suspect_count = 0;
    for (const Suspect* suspect = worker.suspects; suspect < worker.suspects + count; suspect++)
        if (memcmp(suspect->before, reinterpret_cast<void*>(suspect->address), suspect->bytes) != 0)
            report_race(worker, worker.regions.items[suspect->region], suspect->address,
                        suspect->access_bytes, suspect->earlier, suspect->later);
}

// Code from before Volta counts on a warp's lanes running in step through volatile shared memory.
// A flag that is fenced or spun on is no such thing.
static bool assumes_lockstep(const Visit& visit, Stamp earlier) {
    auto is_volatile = [](Stamp stamp) {
        return Access(stamp.access) == Access::VolatileRead ||
               Access(stamp.access) == Access::VolatileWrite;
    };
    if (visit.region.kind != Region::Shared || !is_volatile(earlier) || !is_volatile(visit.stamp))
        return false;
    if (earlier.thread / 32 != visit.stamp.thread / 32) return false;
    const WarpState& warp = visit.worker.warp_states[earlier.thread / 32];
    return !warp.has_fenced[BLOCK_SCOPE] && !warp.has_fenced[DEVICE_SCOPE] &&
           !visit.worker.thread().has_spun && !visit.worker.thread_states[earlier.thread].has_spun;
}

// Kernels take a plain look before a compare-and-swap, or to skip a global minimum or maximum.
static bool forgives_plain_reads(Access write, const Region& region) {
    return write == Access::AtomicSwap ||
           (write == Access::AtomicBound && region.kind != Region::Shared);
}

static inline bool conflicts(const Visit& visit, Stamp earlier) {
    if (!earlier.time || is_ordered_by_meetings(visit.worker, earlier, visit.region)) return false;
    Access theirs = Access(earlier.access), ours = Access(visit.stamp.access);
    if (is_strong(theirs) && is_strong(ours)) return assumes_lockstep(visit, earlier);
    if (ours == Access::Read && forgives_plain_reads(theirs, visit.region)) return false;
    if (theirs == Access::Read && forgives_plain_reads(ours, visit.region)) return false;
    return !is_ordered_by_fences(visit.worker, earlier);
}

static inline void read_cell(const Visit& visit, Page& page, uintptr_t address) {
    const unsigned cell = page.cell_of(address);
    const Access access = Access(visit.stamp.access);
    const Stamp plain = page.get(PLAIN_WRITE, cell), strong = page.get(STRONG_WRITE, cell);
    if (is_strong(access)) note_acquire(visit.worker, strong.time);
    if (conflicts(visit, plain))
        report_race(visit.worker, visit.region, address, visit.bytes, plain, visit.stamp);
    if (conflicts(visit, strong))
        report_race(visit.worker, visit.region, address, visit.bytes, strong, visit.stamp);

    // Polls of global flags end before what their threads do next, with or without a fence.
    if (is_strong(access) &&
        !(access == Access::VolatileRead && visit.region.kind == Region::Shared))
        return;
    auto is_redundant = [&](Stamp read) {
        return !read.time || is_ordered_by_meetings(visit.worker, read, visit.region);
    };
    const Stamp last = page.get(LAST_READ, cell);
    if (!is_redundant(last) && is_redundant(page.get(OTHER_READ, cell)))
        page.set(OTHER_READ, cell, last);
    page.set(LAST_READ, cell, visit.stamp);
}

static inline void write_cell(const Visit& visit, Page& page, uintptr_t address) {
    CheckedWorker& worker = visit.worker;
    const unsigned cell = page.cell_of(address);
    for (int plane = 0; plane < PLANES; plane++) {
        Stamp earlier = page.get(Plane(plane), cell);
        if (!conflicts(visit, earlier)) continue;
        if (worker.suspect_count < sizeof worker.suspects / sizeof(Suspect)) {
            Suspect& suspect = worker.suspects[worker.suspect_count++];
            suspect = {address,
                       page.cell_bytes(),
                       unsigned(visit.bytes),
                       {},
                       earlier,
                       visit.stamp,
                       size_t(&visit.region - worker.regions.items)};
            memcpy(suspect.before, reinterpret_cast<void*>(address), suspect.bytes);
        }
        break;
    }
    if (is_strong(Access(visit.stamp.access))) return page.set(STRONG_WRITE, cell, visit.stamp);
    page.set(PLAIN_WRITE, cell, visit.stamp);
    page.clear(STRONG_WRITE, cell), page.clear(LAST_READ, cell), page.clear(OTHER_READ, cell);
}

static inline void check_races(CheckedWorker& worker, const Region& region, uintptr_t address,
                               size_t bytes, Access access) {
    Checker& checker = *worker.checker;
    unsigned instruction =
        reinterpret_cast<uintptr_t>(worker.last_instruction) - checker.survey.library_begin;
    const Visit visit = {
        worker,
        region,
        {checker.clock, worker.current, Time(access), unsigned(worker.block_rank), instruction},
        bytes};
    const bool splits_a_word = (address | bytes) % 4;
    for (const uintptr_t end = address + bytes; address < end;) {
        Page& page = checker.shadow.page_of(address);
        if (splits_a_word && !page.has_byte_cells) page.split_words();
        do {
            if (is_write(access))
                write_cell(visit, page, address);
            else
                read_cell(visit, page, address);
            address += page.cell_bytes();
        } while (address < end && address % Page::BYTES);
    }
}

}  // namespace ks_cpu
