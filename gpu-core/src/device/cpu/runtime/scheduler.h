// Runs blocks on one host thread.
//
// A block's threads run one after another on one stack until one has to wait. That thread keeps the
// stack, and the rest go on with a new one. So a kernel that never waits never switches.

namespace ks_cpu {

// Blocks start in increasing order, so one may wait for an earlier one.
static bool next_block(Worker& worker) {
    Job& job = *worker.job;
    if (has_failed(job)) return false;
    Size& index = worker.index;
    if (++worker.block_rank < worker.chunk_end) {
        if (++index.x == job.grid.x && (index.x = 0, ++index.y == job.grid.y))
            index.y = 0, index.z++;
    } else {
        bool has_worked = worker.chunk_end != 0;
        if (has_worked &&
            (job.is_cooperative || (worker.deadline && nanoseconds() > worker.deadline)))
            return false;
        unsigned long long rank = __atomic_fetch_add(&job.next_block, job.chunk, __ATOMIC_RELAXED);
        if (rank >= job.blocks) return false;
        worker.block_rank = rank;
        worker.chunk_end = rank + job.chunk < job.blocks ? rank + job.chunk : job.blocks;
        unsigned long long row = rank / job.grid.x;
        index = {unsigned(rank % job.grid.x), unsigned(row % job.grid.y),
                 unsigned(row / job.grid.y)};
    }
    worker.started = 0, worker.live = worker.threads, worker.has_fibers = false;
    worker.strays = 0;
    observer::begin_block(worker);
    return true;
}

static void complete_warp_operations(Worker&, unsigned warp);
static bool resolve_active_lanes(Worker&);
[[noreturn]] static void report_deadlock(Worker&);

static void complete_barrier(Worker& worker) {
    if (worker.at_barrier.size() != worker.live || worker.live == 0) return;
    worker.tally = {worker.at_barrier.front(), worker.agreeing};
    worker.agreeing = 0;
    observer::pass_barrier(worker);
    while (worker.at_barrier.size()) worker.ready.push(worker.at_barrier.pop());
}

// Threads that have ended no longer hold up a barrier or their warp.
static void retire(Worker& worker, unsigned first, unsigned end) {
    if (first == end) return;
    worker.live -= end - first;
    for (unsigned thread = first; thread < end; thread++)
        worker.warps[thread / 32].live &= ~(1u << thread % 32);
    for (unsigned warp = first / 32; warp * 32 < end; warp++)
        if (worker.warps[warp].waiting) complete_warp_operations(worker, warp);
    complete_barrier(worker);
}

// Takes the running thread out of the plain loop, so that it can wait.
static inline void detach(Worker& worker, unsigned thread) {
    observer::pause(worker);
    if (!worker.is_looping) return;
    if (!worker.has_fibers) {
        worker.has_fibers = true;
        worker.ready.clear(), worker.yielded.clear(), worker.at_barrier.clear();
        worker.agreeing = 0, worker.has_named_barriers = false;
        for (unsigned first = 0; first < worker.threads; first += 32) {
            unsigned lanes = worker.threads - first;
            worker.warps[first / 32] = {lanes < 32 ? (1u << lanes) - 1 : ~0u, 0, 0};
        }
    }
    worker.is_looping = false;
    worker.fibers[thread].stack = worker.stack;
    retire(worker, worker.started, thread);
    worker.started = thread + 1;
}

constexpr unsigned UNSTARTED = ~0u;

// The thread to run next. Finishing started warps first keeps few stacks in use.
static inline unsigned choose(Worker& worker) {
    if (worker.ready.size()) return worker.ready.pop();
    if (worker.started < worker.threads) return UNSTARTED;
    if (resolve_active_lanes(worker)) return worker.ready.pop();
    if (!worker.yielded.size()) report_deadlock(worker);
    // All that can run is waiting, perhaps for another block.
    if (has_failed(*worker.job)) go_home(worker);
    observer::idle(worker);
    while (worker.yielded.size()) worker.ready.push(worker.yielded.pop());
    return worker.ready.pop();
}

static inline void resume(Worker& worker, unsigned thread, void** save) {
    worker.stack = worker.fibers[thread].stack;
    ks_switch(save, worker.fibers[thread].suspended);
}

[[noreturn]] static void run_fiber() {
    Worker& worker = *running;
    for (;;) {
        worker.is_looping = true;
        observer::run_threads(worker);
        if (!worker.has_fibers) {
            worker.live = 0;
        } else if (worker.is_looping) {
            worker.is_looping = false;
            retire(worker, worker.started, worker.threads);
            worker.started = worker.threads;
        } else {
            retire(worker, worker.current, worker.current + 1);
        }
        if (worker.live == 0) {
            if (!next_block(worker)) go_home(worker);
        } else if (unsigned next = choose(worker); next != UNSTARTED) {
            worker.spare[worker.spare_count++] = worker.stack;
            void* abandoned;
            resume(worker, next, &abandoned);
        }
    }
}

// The stacks of a block that never go without a guard: as many as a safe kernel has threads.
constexpr unsigned SURELY_GUARDED = 256;

// Returns false if memory has run out.
static bool start_fiber(Worker& worker, void** save) {
    const unsigned guarded = worker.is_cooperative ? 1 : SURELY_GUARDED;
    if (worker.spare_count) {
        worker.stack = worker.spare[--worker.spare_count];
    } else if ((worker.stack = stack_pool.take(worker.taken_count < guarded))) {
        worker.taken[worker.taken_count++] = worker.stack;
    } else {
        is_first_to_fail(*worker.job, OutOfMemory);
        return false;
    }
    ks_switch(save, worker.stack->prepare(run_fiber));
    return true;
}

// Runs other threads until `thread` is ready and has its turn.
static inline void suspend(Worker& worker, unsigned thread) {
    unsigned next = choose(worker);
    void** save = &worker.fibers[thread].suspended;
    if (next == UNSTARTED) {
        if (!start_fiber(worker, save)) go_home(worker);
    } else if (next != thread) {
        resume(worker, next, save);
    }
    worker.current = thread;
    observer::resume(worker);
}

static void run_blocks(Worker& worker) {
    worker.block_rank = worker.chunk_end = 0;
    worker.taken_count = worker.spare_count = worker.site = worker.checked_address = 0;
    if (!observer::begin_work(worker)) return (void)is_first_to_fail(*worker.job, OutOfMemory);
    running = &worker;
    if (next_block(worker)) start_fiber(worker, &worker.home);
    running = nullptr;
    if (worker.job->is_cooperative)
        __atomic_add_fetch(&worker.job->blocks_ended, 1, __ATOMIC_SEQ_CST);
    observer::end_work(worker);
    stack_pool.give_back(worker.taken, worker.taken_count);
}

}  // namespace ks_cpu
