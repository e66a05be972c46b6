// Which earlier accesses are certain to come before the running thread's next one.
//
// Barriers and warp meetings are times. A fence and then a strong write leave a message in the cell,
// and a strong read of it adds to the reader's knowledge. The strict device asks for the fences that
// CUDA's memory model asks for. The checked one lets any read acquire, and a fence count for its
// whole block.

namespace ks_cpu {

static Time later(Time one, Time other) { return one > other ? one : other; }

static bool is_strict(const CheckedWorker& worker) { return worker.checker->survey.is_strict; }

static inline bool is_ordered_by_meetings(CheckedWorker& worker, Stamp earlier,
                                          const Region& region) {
    if (earlier.time < worker.checker->grid_barrier) return true;
    if (earlier.block != unsigned(worker.block_rank)) return region.kind == Region::Shared;
    if (earlier.thread == worker.current || earlier.time < worker.last_barrier) return true;
    if (earlier.thread / 32 != worker.current / 32) return false;
    return earlier.time < later(worker.warp_states[worker.current / 32].meeting,
                                worker.thread().met[earlier.thread % 32]);
}

// A strong access passes by the caches, and so needs no fence to acquire. But either of two threads
// may take a lock first, and so both must fence once they have it.
static bool is_ordered_by_fences(CheckedWorker& worker, Stamp earlier, Stamp next) {
    const ThreadState& thread = worker.thread();
    const Scope scope = earlier.block == next.block ? BLOCK_SCOPE : DEVICE_SCOPE;
    const bool must_acquire = is_strict(worker) && !is_strong(Access(next.access));
    const bool are_atomics = is_strong(Access(next.access)) && !is_volatile(Access(next.access));
    if (is_strict(worker) && thread.lock && thread.lock_was_used && !are_atomics &&
        (earlier.unfenced | next.unfenced) >> scope & 1)
        return false;
    return worker.checker->graph.knows(thread.knowledge[must_acquire ? ACQUIRED : HEARD], earlier);
}

static void learn(CheckedWorker& worker, ThreadState& thread, Knowledge news, Certainty certainty) {
    if (!news) return;
    worker.has_knowledge = true;
    for (int level = is_strict(worker) ? certainty : HEARD; level < CERTAINTIES; level++)
        thread.knowledge[level] = worker.checker->graph.join(thread.knowledge[level], news);
}

static Fenced behind_a_fence(CheckedWorker& worker) {
    const ThreadState& thread = worker.thread();
    return {++worker.checker->clock, thread.warp_meeting, worker.last_barrier,
            thread.knowledge[HEARD]};
}

static void note_fence(CheckedWorker& worker, Scope scope, unsigned fencing) {
    ThreadState& thread = worker.thread();
    for (int reach = 0; reach <= scope; reach++) {
        if (fencing & ACQUIRES) {
            thread.knowledge[reach] = thread.knowledge[scope + 1];
            thread.unfenced &= ~(1 << reach);
        }
        if (fencing & RELEASES) {
            thread.fenced[reach] = reach ? thread.fenced[0] : behind_a_fence(worker);
            thread.may_publish = worker.has_written;
            worker.has_fenced[reach] = worker.warp_states[worker.current / 32].has_fenced[reach] =
                true;
        }
    }
}

// What a strong write of the running thread publishes to `scope`. Kernels both fence and then meet, and
// meet and then leave the fence to one thread.
static Knowledge message_of(CheckedWorker& worker, Scope scope) {
    ThreadState& thread = worker.thread();
    Fenced fenced = thread.fenced[scope];
    if (!is_strict(worker)) {
        if (!worker.has_fenced[scope]) return thread.knowledge[HEARD];
        if (worker.warp_states[worker.current / 32].has_fenced[scope])
            fenced.warp = thread.warp_meeting;
        fenced.block = worker.last_barrier, fenced.earlier = thread.knowledge[HEARD];
    }
    if (fenced == thread.published[scope]) return thread.message[scope];
    thread.published[scope] = fenced;
    if (scope == DEVICE_SCOPE && fenced == thread.published[BLOCK_SCOPE])
        return thread.message[scope] = thread.message[BLOCK_SCOPE];
    Checker& checker = *worker.checker;
    return thread.message[scope] =
               checker.graph.add(checker.clock, worker.block_rank, worker.current, fenced);
}

// The message in a cell, without what the running block cannot receive.
static Stamp message_in(const CheckedWorker& worker, const Region& region, const Page& page,
                        unsigned cell) {
    Stamp message = page.get(MESSAGE, cell);
    if (page.get(STRONG_WRITE, cell).block == unsigned(worker.block_rank)) return message;
    if (region.kind == Region::Shared) return {};
    return message.block = 0, message;
}

static void receive(CheckedWorker& worker, const Region& region, const Page& page, unsigned cell) {
    if (!page.planes[MESSAGE]) return;
    const Stamp message = message_in(worker, region, page, cell);
    learn(worker, worker.thread(), message.block, HEARD_NEARBY);
    learn(worker, worker.thread(), message.instruction, HEARD);
}

// An atomic adds to the message that is there, and a store replaces it.
static void publish(CheckedWorker& worker, const Region& region, Page& page, unsigned cell,
                    Access access) {
    Stamp message = is_volatile(access) ? Stamp{} : message_in(worker, region, page, cell);
    message.block = worker.checker->graph.join(message.block, message_of(worker, BLOCK_SCOPE));
    message.instruction =
        worker.checker->graph.join(message.instruction, message_of(worker, DEVICE_SCOPE));
    if (message.block | message.instruction)
        page.set(MESSAGE, cell, message);
    else
        page.clear(MESSAGE, cell);
}

// Threads that meet share what they know. `each` visits them.
template <class Each> static void pool_knowledge(CheckedWorker& worker, Each each) {
    for (int level = 0; worker.has_knowledge && level < CERTAINTIES; level++) {
        Knowledge all = 0, last = 0;
        each([&](ThreadState& thread) {
            if (thread.knowledge[level] != last)
                all = worker.checker->graph.join(all, last = thread.knowledge[level]);
        });
        each([&](ThreadState& thread) { thread.knowledge[level] = all; });
    }
}

static void note_barrier(CheckedWorker& worker) {
    worker.last_barrier = ++worker.checker->clock;
    pool_knowledge(worker, [&](auto visit) {
        for (unsigned thread = 0; thread < worker.threads; thread++)
            visit(worker.thread_states[thread]);
    });
}

static void note_arrival(CheckedWorker& worker, Knowledge& message) {
    Checker& checker = *worker.checker;
    const Fenced fenced = behind_a_fence(worker);
    message = checker.graph.join(
        message, checker.graph.add(checker.clock, worker.block_rank, worker.current, fenced));
}

static void note_warp_meeting(CheckedWorker& worker, unsigned warp, unsigned lanes, unsigned mask) {
    ThreadState* threads = worker.thread_states + 32 * warp;
    const Time now = ++worker.checker->clock;
    pool_knowledge(worker, [&](auto visit) { FOR_EACH_LANE(lane, lanes) visit(threads[lane]); });
    FOR_EACH_LANE(lane, lanes) threads[lane].warp_meeting = now;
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
