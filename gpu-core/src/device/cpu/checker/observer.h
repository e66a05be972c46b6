// What the checked device does at each step of the scheduler. `unobserved.h` has the same functions.

namespace ks_cpu::observer {

using Subject = CheckedWorker;
// A NaN or -1, so that using it shows.
constexpr int UNDEFINED_BYTE = 0xff;

static Site site_now() { return reinterpret_cast<Site>(size_t(running->site)); }

static const Events TABLE = {[](const void* at, size_t bytes, size_t alignment, Access access) {
                                 event::access(site_now(), at, bytes, alignment, access);
                             },
                             [](const void* at, const void* next, size_t bytes, Access access) {
                                 event::update(site_now(), at, next, bytes, bytes, access);
                             },
                             event::fence,
                             event::narrow,
                             event::begin_copy,
                             event::commit_copies,
                             event::await_copies,
                             allocate,
                             [](void* pointer) { deallocate(site_now(), pointer); },
                             begin_local_array,
                             end_local_array,
                             event::count_traffic,
                             event::count_bypass,
                             event::count_lanes};
constexpr const Events* EVENTS = &TABLE;

// If the instruction is not the kernel's own, the last access that was checked gives the line.
static Party running_thread(Worker& plain, const void* instruction) {
    CheckedWorker& worker = checked(plain);
    const Survey& survey = worker.checker->survey;
    const auto address = reinterpret_cast<uintptr_t>(instruction);
    if (address > survey.library_begin && address <= survey.library_end)
        worker.last_instruction = instruction;
    return culprit(worker);
}

// Raising an alarm reads it again and again, which is no wait.
static void stray(Worker& worker) { note_progress(checked(worker)); }

static void await_turn(Checker& checker) {
    pthread_mutex_lock(&checker.lock);
    unsigned long long ticket = checker.next_ticket++;
    while (checker.turn != ticket)
        pthread_cond_wait(&checker.turn_has_passed[ticket % 64], &checker.lock);
    pthread_mutex_unlock(&checker.lock);
}

static void pass_turn(Checker& checker) {
    pthread_mutex_lock(&checker.lock);
    pthread_cond_broadcast(&checker.turn_has_passed[++checker.turn % 64]);
    pthread_mutex_unlock(&checker.lock);
}

static void release_regions(CheckedWorker& worker) {
    for (const Region& region : worker.regions)
        if (region.kind == Region::Shared) free(region.written);
    worker.regions.release(), worker.touches.release();
}

// Adds a region of the survey, or of this host thread's shared memory once `origin` is added.
static bool add_region(CheckedWorker& worker, Region region, uintptr_t origin) {
    if (region.kind == Region::Shared || region.kind == Region::SharedInternals)
        region.begin += origin, region.end += origin;
    if (!worker.regions.push(region)) return false;
    if (region.kind != Region::Shared) return true;
    return (worker.regions.end()[-1].written =
                static_cast<unsigned char*>(malloc(region.end - region.begin + 1)));
}

static void locate_indices(CheckedWorker& worker) {
    worker.indices.dynamic_shared = worker.shared_memory;
    worker.checker->survey.locate(&worker.indices);
    const Indices& at = worker.indices;
    const void* variables[] = {at.thread, at.block, at.block_size, at.grid_size, at.running};
    uintptr_t lowest = UINTPTR_MAX, highest = 0;
    for (const void* variable : variables) {
        auto address = reinterpret_cast<uintptr_t>(variable);
        lowest = address < lowest ? address : lowest,
        highest = address > highest ? address : highest;
    }
    worker.indices_begin = lowest, worker.indices_bytes = highest + sizeof(Size) - lowest;
    // A translation, whose sites are numbers, reports no read of them. They may follow a shared array.
    if (!worker.checker->survey.library_end) worker.indices_bytes = 0;
    *at.block_size = worker.size, *at.grid_size = worker.grid, *at.running = &worker;
}

// Returns false if memory has run out.
static bool begin_work(Worker& plain) {
    CheckedWorker& worker = checked(plain);
    worker.checker = worker.job->checker;
    worker.regions = {}, worker.last_region = 0, worker.last_instruction = nullptr,
    worker.suspect_count = worker.convergences = 0, worker.touches = {};
    locate_indices(worker);

    const Survey& survey = worker.checker->survey;
    Region dynamic = {0,   worker.dynamic_shared_bytes, 0, nullptr, nullptr, Region::Shared, true,
                      true};
    bool has_room =
        add_region(worker, dynamic, reinterpret_cast<uintptr_t>(worker.indices.dynamic_shared));
    for (size_t at = 0; has_room && at < survey.count; at++)
        has_room = add_region(worker, survey.regions[at],
                              reinterpret_cast<uintptr_t>(worker.indices.thread));
    const auto workspace = reinterpret_cast<uintptr_t>(worker.grid_workspace);
    if (has_room && workspace)
        has_room = add_region(worker,
                              {workspace, workspace + sizeof(Job::grid_workspace), 4, "grid",
                               nullptr, Region::Scratch, true, true},
                              0);
    if (!has_room) return release_regions(worker), false;
    for (unsigned thread = 0; thread < worker.threads; thread++) {
        memset(worker.thread_states[thread].met, 0, sizeof(ThreadState::met));
        worker.thread_states[thread].copies = {};
    }
    await_turn(*worker.checker);
    return true;
}

static void end_work(Worker& plain) {
    CheckedWorker& worker = checked(plain);
    count_requests(worker);
    pass_turn(*worker.checker);
    for (unsigned thread = 0; thread < worker.threads; thread++)
        worker.thread_states[thread].copies.release();
    release_regions(worker);
}

static void begin_block(Worker& plain) {
    CheckedWorker& worker = checked(plain);
    *worker.indices.block = worker.index;
    worker.last_barrier = 0, worker.has_written = worker.has_knowledge = false;
    memset(worker.has_fenced, 0, sizeof worker.has_fenced);
    memset(worker.warp_states, 0, sizeof worker.warp_states);
    for (const Region& region : worker.regions) {
        if (region.kind != Region::Shared) continue;
        memset(reinterpret_cast<void*>(region.begin), UNWRITTEN_BYTE, region.end - region.begin);
        memset(region.written, 0, region.end - region.begin);
    }
}

static void pause(Worker& worker) {
    if (checked(worker).suspect_count) judge_suspects(checked(worker));
}

static void resume(Worker& worker) {
    const unsigned thread = worker.current, width = worker.size.x, height = worker.size.y;
    *checked(worker).indices.thread =
        thread < width ? Size{thread, 0, 0}
                       : Size{thread % width, thread / width % height, thread / width / height};
}

// An instrumented kernel's entry runs a single thread, so that each access has a known owner.
static void run_threads(Worker& plain) {
    CheckedWorker& worker = checked(plain);
    for (unsigned thread = worker.started; thread < worker.threads && worker.is_looping; thread++) {
        worker.current = thread;
        memset(&worker.thread(), 0, __builtin_offsetof(ThreadState, locals));
        worker.thread().copies.size = 0;
        resume(worker);
        worker.job->entry(&worker, thread);
        pause(worker);
        worker.checker->futile_polls = 0;
    }
}

static void idle(Worker& worker) {
    if (!worker.job->is_cooperative) return;
    Checker& checker = *checked(worker).checker;
    // A turn takes far longer than a poll, so it brings the verdict on an endless wait nearer.
    checker.futile_polls += 4096;
    pass_turn(checker);
    sched_yield();
    await_turn(checker);
}

static void arrive_at_barrier(Worker& worker, unsigned thread) {
    if (!worker.at_barrier.size()) return;
    unsigned first = worker.at_barrier.front();
    if (worker.fibers[first].waits_at != worker.fibers[thread].waits_at)
        WORD_FINDING(new_finding(checked(worker), "divergent barriers",
                                 party(worker, thread, "wait by", worker.fibers[thread].waits_at),
                                 party(worker, first, "wait by", worker.fibers[first].waits_at)),
                     "divergent barriers: threads of one block wait at different barriers");
}

static void pass_barrier(Worker& worker) { event::barrier(worker); }

static void arrive_at_named_barrier(Worker& worker, unsigned number, bool is_first) {
    Knowledge& message = checked(worker).named_messages[number];
    if (is_first) message = 0;
    note_arrival(checked(worker), message);
}

static void pass_named_barrier(Worker& plain, unsigned number, unsigned thread) {
    CheckedWorker& worker = checked(plain);
    learn(worker, worker.thread_states[thread], worker.named_messages[number], ACQUIRED);
}

// No thread is running, so every request is whole.
static void converge(Worker& plain, unsigned warp, unsigned lanes) {
    CheckedWorker& worker = checked(plain);
    count_requests(worker);
    worker.convergences++;
    FOR_EACH_LANE(lane, lanes)
    worker.thread_states[32 * warp + lane].convergence = worker.convergences;
}

static void pass_grid_barrier(Worker& worker) { event::grid_barrier(worker); }

static void arrive_at_warp_operation(Worker& worker, unsigned thread) {
    const Thread& fiber = worker.fibers[thread];
    if (!(fiber.request->mask >> thread % 32 & 1))
        stop(worker, party(worker, thread, "in", fiber.waits_at), {},
             "wrong warp mask: lane %u takes part in an operation whose mask 0x%08x leaves it out",
             thread % 32, fiber.request->mask);
}

// In a reduction or a scan by shifts, lanes at the edge read absent ones and ignore what they get.
// So a shift is only faulted if the lowest lane reads one that the mask promised and that has ended.
static void pass_warp_operation(Worker& worker, unsigned warp, unsigned lanes) {
    FOR_EACH_LANE(lane, lanes) {
        const Thread& fiber = worker.fibers[32 * warp + lane];
        const WarpRequest& request = *fiber.request;
        const unsigned source = request.operand % 32;
        if (request.operation != WarpOperation::Shuffle &&
            request.operation != WarpOperation::Shift)
            break;
        if (lanes >> source & 1) continue;
        bool is_named = request.mask >> source & 1, exists = 32 * warp + source < worker.threads;
        if (request.operation == WarpOperation::Shuffle ||
            (is_named && exists && int(lane) == __builtin_ctz(lanes)))
            stop(worker, party(worker, 32 * warp + lane, "in", fiber.waits_at), {},
                 "wrong warp mask: in a shuffle with the mask 0x%08x, lane %u reads lane %u, which "
                 "%s",
                 request.mask, lane, source,
                 !is_named ? "the mask leaves out"
                 : exists  ? "has returned"
                           : "the block does not have");
    }
    // CUDA promises no order of memory around a shuffle or a vote.
    const WarpRequest& request = *worker.fibers[32 * warp + __builtin_ctz(lanes)].request;
    if (!is_strict(checked(worker)) || request.operation == WarpOperation::Synchronize ||
        request.operation == WarpOperation::Collective)
        event::warp_meeting(worker, warp, lanes, request.mask);
}

}  // namespace ks_cpu::observer
