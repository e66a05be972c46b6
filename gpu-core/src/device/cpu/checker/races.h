// Finds two accesses of one address, at least one of them a write, that nothing orders.

namespace ks_cpu {

// One access on its way through the cells that it covers.
struct Visit {
    CheckedWorker& worker;
    const Region& region;
    Stamp stamp;
    size_t bytes;
};

static Party party_of(const CheckedWorker& worker, Stamp stamp) {
    const Access access = Access(stamp.access);
    const char* role = stamp.is_in_flight                          ? "copy by"
                       : is_strong(access) && !is_volatile(access) ? "atomic update by"
                       : is_write(access)                          ? "write by"
                                                                   : "read by";
    auto* site = reinterpret_cast<Site>(worker.checker->survey.library_begin + stamp.instruction);
    return {role, site, nullptr, 0, unsigned(stamp.thread), stamp.block};
}

static const char* what_is_missing(const CheckedWorker& worker, Stamp earlier, Stamp later) {
    const bool are_apart = earlier.block != later.block;
    if (are_apart && (earlier.is_narrow || later.is_narrow))
        return "an atomic of one block's scope does not reach the other";
    if (is_strict(worker) && (earlier.unfenced | later.unfenced) >> are_apart & 1 &&
        worker.thread_states[later.thread].lock)
        return "no fence of enough scope follows the taking of the lock";
    if (worker.checker->graph.knows(worker.thread_states[later.thread].knowledge[HEARD], earlier))
        return "no fence of enough scope follows the read of the flag";
    if (are_apart) return "no fence and atomic order the two blocks";
    return earlier.thread / 32 == later.thread / 32
               ? "no `__syncwarp` or `__syncthreads` lies between them"
               : "no `__syncthreads` lies between them";
}

// Kernels take a look before a compare-and-swap, or to skip a global minimum or maximum.
static bool invites_a_look(Access write, const Region& region) {
    return write == Access::AtomicSwap ||
           (write == Access::AtomicBound && region.kind != Region::Shared);
}

__attribute__((noinline)) static void report_race(CheckedWorker& worker, const Region& region,
                                                  uintptr_t address, size_t bytes, Stamp earlier,
                                                  Stamp later) {
    const Party first = party_of(worker, later), second = party_of(worker, earlier);
    worker.checked_address = address;
    if (earlier.is_in_flight) {
        WORD_FINDING(new_finding(worker, "asynchronous copy", first, second),
                     "asynchronous copy: %s of %s before the wait for the copy into it",
                     noun(Access(later.access)), Place(region, address - region.begin, bytes).text);
        return;
    }
    const unsigned reader = is_write(Access(later.access));
    const Access read = Access((reader ? earlier : later).access),
                 write = Access((reader ? later : earlier).access);
    Excuse excuse = Excuse::None;
    if (read == Access::VolatileRead && is_strong(write))
        excuse = Excuse::Poll;
    else if (read == Access::Read && invites_a_look(write, region) && !is_strict(worker))
        excuse = Excuse::Look;
    else if (reader)
        withdraw_unwritten(*worker.checker, second.instruction, address, address + bytes);
    WORD_FINDING(new_finding(worker, "race", first, second, excuse, reader),
                 "race: two threads touch %s, and %s",
                 Place(region, address - region.begin, bytes).text,
                 what_is_missing(worker, earlier, later));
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

// Atomics may meet if the scope of each holds the other. Volatile data is not atomic, but a flag is.
static bool may_meet(const Visit& visit, Stamp earlier) {
    const Stamp ours = visit.stamp;
    if (earlier.block != ours.block && (earlier.is_narrow || ours.is_narrow)) return false;
    const Access one = Access(earlier.access), other = Access(ours.access);
    if (visit.worker.checker->survey.trusts_volatile || (!is_volatile(one) && !is_volatile(other)))
        return true;
    if (one == Access::VolatileWrite && other == Access::VolatileWrite) return false;
    const bool is_ours_the_write = other == Access::VolatileWrite || !is_write(one);
    const Access peer = is_ours_the_write ? one : other;
    return (is_ours_the_write ? ours : earlier).is_flag || (!is_write(peer) && !is_volatile(peer));
}

// Whether the thread, or one that it follows, has read what a strong write left.
static bool has_observed(const Visit& visit, const Page& page, uintptr_t address, Stamp write) {
    const Read& poll = visit.worker.thread().poll;
    if (poll.time >= write.time && poll.address / 8 == address / 8) return true;
    const Stamp read = page.get(STRONG_READ, page.cell_of(address));
    return read.time >= write.time && is_ordered_by_meetings(visit.worker, read, visit.region);
}

static inline bool conflicts(const Visit& visit, const Page& page, uintptr_t address,
                             Stamp earlier) {
    if (!earlier.time) return false;
    if (earlier.is_in_flight && earlier.block == visit.stamp.block) return true;
    if (is_ordered_by_meetings(visit.worker, earlier, visit.region)) return false;
    const Access theirs = Access(earlier.access);
    if (is_strong(theirs)) {
        if (is_strong(Access(visit.stamp.access)) && may_meet(visit, earlier)) return false;
        if (is_write(theirs) && has_observed(visit, page, address, earlier)) return false;
        // Polls of a flag end before what their threads do next, with or without a fence.
        const bool is_poll = !is_write(theirs) && !is_volatile(theirs);
        if (is_poll && !is_strict(visit.worker)) return false;
    }
    return !is_ordered_by_fences(visit.worker, earlier, visit.stamp);
}

// Puts the access in `plane`. The next plane keeps an earlier one that it does not follow, and by
// choice one from another site.
static inline void remember(const Visit& visit, Page& page, Plane plane, unsigned cell,
                            Stamp stamp) {
    auto is_redundant = [&](Stamp earlier) {
        return !earlier.time || is_ordered_by_meetings(visit.worker, earlier, visit.region);
    };
    const Stamp last = page.get(plane, cell), other = page.get(Plane(plane + 1), cell);
    if (!is_redundant(last) && (is_redundant(other) || (other.instruction == stamp.instruction &&
                                                        last.instruction != stamp.instruction)))
        page.set(Plane(plane + 1), cell, last);
    page.set(plane, cell, stamp);
}

static inline void remember_read(const Visit& visit, Page& page, uintptr_t address) {
    Stamp stamp = visit.stamp;
    stamp.seen = hash_of_value(address, page.cell_bytes());
    remember(visit, page, is_strong(Access(stamp.access)) ? STRONG_READ : PLAIN_READ,
             page.cell_of(address), stamp);
}

static inline void read_cell(const Visit& visit, Page& page, uintptr_t address) {
    const unsigned cell = page.cell_of(address);
    const Access access = Access(visit.stamp.access);
    constexpr Plane WRITES[] = {PLAIN_WRITE, STRONG_WRITE};
    for (Plane plane : WRITES)
        if (const Stamp earlier = page.get(plane, cell); conflicts(visit, page, address, earlier))
            report_race(visit.worker, visit.region, address, visit.bytes, earlier, visit.stamp);
    if (is_strong(access)) receive(visit.worker, visit.region, page, cell);
    // An atomic is remembered as a write, or else by `note_poll`.
    if (access <= Access::VolatileRead) remember_read(visit, page, address);
}

// Whether a write races depends on what it writes, unless the earlier access saw another value.
static void suspect(const Visit& visit, const Page& page, uintptr_t address, Stamp earlier) {
    CheckedWorker& worker = visit.worker;
    const bool saw_another = !is_write(Access(earlier.access)) &&
                             earlier.seen != hash_of_value(address, page.cell_bytes());
    if (is_strict(worker) || saw_another)
        return report_race(worker, visit.region, address, visit.bytes, earlier, visit.stamp);
    if (worker.suspect_count == sizeof worker.suspects / sizeof(Suspect)) return;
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

static inline void write_cell(const Visit& visit, Page& page, uintptr_t address) {
    const unsigned cell = page.cell_of(address);
    const Access access = Access(visit.stamp.access);
    bool follows_last_write = true;
    for (int plane = 0; plane < MESSAGE; plane++) {
        if (!page.planes[plane] || !conflicts(visit, page, address, page.planes[plane][cell]))
            continue;
        suspect(visit, page, address, page.planes[plane][cell]);
        follows_last_write &= plane != PLAIN_WRITE;
    }
    if (is_strong(access)) {
        publish(visit.worker, visit.region, page, cell, access);
        return page.set(STRONG_WRITE, cell, visit.stamp);
    }
    if (follows_last_write)
        page.set(PLAIN_WRITE, cell, visit.stamp);
    else
        remember(visit, page, PLAIN_WRITE, cell, visit.stamp);
    // Only the last copy into a cell is marked when it ends.
    if (page.planes[OTHER_PLAIN_WRITE]) page.planes[OTHER_PLAIN_WRITE][cell].is_in_flight = false;
    page.clear(STRONG_WRITE, cell), page.clear(MESSAGE, cell);
}

// Calls `touch` for each cell of an access by the running thread.
template <class Touch>
static inline void visit_cells(CheckedWorker& worker, const Region& region, uintptr_t address,
                               size_t bytes, Access access, Touch touch) {
    Checker& checker = *worker.checker;
    const ThreadState& thread = worker.thread();
    const unsigned site =
        reinterpret_cast<uintptr_t>(worker.last_instruction) - checker.survey.library_begin;
    const bool is_flag = thread.may_publish || thread.lock == address;
    const Visit visit = {worker,
                         region,
                         {checker.clock, worker.current, Time(access),
                          thread.is_narrow && is_strong(access), is_flag, false, thread.unfenced, 0,
                          unsigned(worker.block_rank), site},
                         bytes};
    const bool splits_a_word = (address | bytes) % 4;
    for (const uintptr_t end = address + bytes; address < end;) {
        Page& page = checker.shadow.page_of(address);
        if (splits_a_word && !page.has_byte_cells) page.split_words();
        do {
            touch(visit, page, address);
            address += page.cell_bytes();
        } while (address < end && address % Page::BYTES);
    }
}

static inline void check_races(CheckedWorker& worker, const Region& region, uintptr_t address,
                               size_t bytes, Access access) {
    ThreadState& thread = worker.thread();
    if (!is_write(access)) {
        visit_cells(worker, region, address, bytes, access, read_cell);
        const Read read = {address, worker.last_instruction, worker.checker->clock};
        if (access <= Access::VolatileRead)
            thread.plain_reads[thread.plain_read_count++ % 4] = read;
        if (access == Access::VolatileRead) thread.poll = read;
        return;
    }
    worker.checker->clock += is_strong(access);
    visit_cells(worker, region, address, bytes, access, write_cell);
    worker.has_written |= access <= Access::VolatileWrite;
    if (is_strong(access)) thread.may_publish = false;
    if (thread.lock == address) thread.lock = thread.unfenced = 0;
}

// An atomic has changed nothing.
static void note_poll(CheckedWorker& worker, const Region& region, uintptr_t address,
                      size_t bytes) {
    visit_cells(worker, region, address, bytes, Access::AtomicRead, remember_read);
    worker.thread().poll = {address, worker.last_instruction, worker.checker->clock};
}

// A read that its thread follows up with an atomic was only a look.
static void note_look(CheckedWorker& worker, uintptr_t address) {
    for (const Read& read : worker.thread().plain_reads)
        if (read.address == address && read.time >= worker.last_barrier)
            add_once(worker, worker.checker->looks, read.site);
}

static bool was_written_strongly(CheckedWorker& worker, uintptr_t address) {
    const Page& page = worker.checker->shadow.page_of(address);
    return page.get(STRONG_WRITE, page.cell_of(address)).time;
}

// The running thread's write is under way, or has ended only now.
static void mark_copy(CheckedWorker& worker, uintptr_t address, size_t bytes, bool is_in_flight) {
    for (const uintptr_t end = address + bytes; address < end;) {
        Page& page = worker.checker->shadow.page_of(address);
        Stamp stamp = page.get(PLAIN_WRITE, page.cell_of(address));
        if (stamp.thread == worker.current) {
            stamp.time = worker.checker->clock, stamp.is_in_flight = is_in_flight;
            page.set(PLAIN_WRITE, page.cell_of(address), stamp);
        }
        address += page.cell_bytes();
    }
}

}  // namespace ks_cpu
