// What threads do together: barriers of the block and the grid, and warp operations.

namespace ks_cpu {

static Tally barrier(Block* block, unsigned thread, bool predicate) {
    Worker& worker = *static_cast<Worker*>(block);
    detach(worker, thread);
    worker.fibers[thread].waits_at = CALL_SITE(block);
    observer::arrive_at_barrier(worker, thread);
    worker.agreeing += predicate;
    worker.at_barrier.push(thread);
    complete_barrier(worker);
    suspend(worker, thread);
    return worker.tally;
}

// Returns how many of the threads that met had a true predicate. A warp counts as 32, however many
// lanes it has.
static unsigned named_barrier(Block* block, unsigned thread, unsigned number, unsigned count,
                              bool waits, bool predicate) {
    Worker& worker = *static_cast<Worker*>(block);
    detach(worker, thread);
    worker.fibers[thread].waits_at = CALL_SITE(block);
    if (!worker.has_named_barriers) memset(worker.named_barriers, 0, sizeof worker.named_barriers);
    worker.has_named_barriers = true;
    number %= NAMED_BARRIERS;
    NamedBarrier& barrier = worker.named_barriers[number];
    observer::arrive_at_named_barrier(worker, number, barrier.arrived == 0);
    barrier.agreeing += predicate;
    barrier.arrived += thread + 1 == worker.threads ? 32 - thread % 32 : 1;
    if (waits)
        barrier.waiting[thread / 32] |= 1u << thread % 32;
    else
        worker.ready.push(thread);
    if (barrier.arrived >= count) {
        for (unsigned warp = 0; warp < MAX_WARPS; warp++) {
            FOR_EACH_LANE(lane, barrier.waiting[warp]) {
                observer::pass_named_barrier(worker, number, 32 * warp + lane);
                worker.fibers[32 * warp + lane].agreeing = barrier.agreeing;
                worker.ready.push(32 * warp + lane);
            }
        }
        barrier = {};
    }
    suspend(worker, thread);
    return worker.fibers[thread].agreeing;
}

static void yield(Block* block, unsigned thread) {
    Worker& worker = *static_cast<Worker*>(block);
    detach(worker, thread);
    worker.yielded.push(thread);
    suspend(worker, thread);
}

// One thread of each block calls this, between two barriers of its block.
static void grid_barrier(Block* block, unsigned thread) {
    Worker& worker = *static_cast<Worker*>(block);
    Job& job = *worker.job;
    Party waiter = party(worker, thread, "in", CALL_SITE(block));
    if (!job.is_cooperative)
        stop(worker, waiter, {}, "the grid can only be synchronised in a cooperative launch");
    unsigned passed = __atomic_load_n(&job.grid_barriers_passed, __ATOMIC_SEQ_CST);
    if (__atomic_add_fetch(&job.at_grid_barrier, 1, __ATOMIC_SEQ_CST) == job.blocks) {
        observer::pass_grid_barrier(worker);
        __atomic_store_n(&job.at_grid_barrier, 0, __ATOMIC_SEQ_CST);
        __atomic_add_fetch(&job.grid_barriers_passed, 1, __ATOMIC_SEQ_CST);
    }
    for (;;) {
        bool has_one_ended = __atomic_load_n(&job.blocks_ended, __ATOMIC_SEQ_CST);
        if (__atomic_load_n(&job.grid_barriers_passed, __ATOMIC_SEQ_CST) != passed) return;
        if (has_one_ended)
            stop(worker, waiter, {},
                 "a barrier of the grid can never complete: another block has ended");
        yield(block, thread);
    }
}

static unsigned combine(WarpOperation operation, unsigned a, unsigned b) {
    switch (operation) {
    case WarpOperation::Add:
        return a + b;
    case WarpOperation::SignedMin:
        return int(a) < int(b) ? a : b;
    case WarpOperation::SignedMax:
        return int(a) > int(b) ? a : b;
    case WarpOperation::UnsignedMin:
        return a < b ? a : b;
    case WarpOperation::UnsignedMax:
        return a > b ? a : b;
    case WarpOperation::And:
        return a & b;
    case WarpOperation::Xor:
        return a ^ b;
    default:
        return a | b;
    }
}

static void exchange(Thread* warp, unsigned lanes) {
    unsigned first = __builtin_ctz(lanes);
    WarpOperation operation = warp[first].request->operation;
    unsigned total = 0;
    if (operation == WarpOperation::Collective) {
        void* parts[32] = {};
        FOR_EACH_LANE(lane, lanes) parts[lane] = warp[lane].request->to;
        reinterpret_cast<Collective>(warp[first].request->operand)(parts);
    } else if (operation == WarpOperation::Ballot) {
        FOR_EACH_LANE(lane, lanes) total |= unsigned(warp[lane].request->operand) << lane;
    } else if (operation >= WarpOperation::Add) {
        total = warp[first].request->operand;
        FOR_EACH_LANE(lane, lanes & (lanes - 1))
        total = combine(operation, total, warp[lane].request->operand);
    }
    FOR_EACH_LANE(lane, lanes) {
        WarpRequest& request = *warp[lane].request;
        request.lanes = lanes, request.result = total;
        if (operation == WarpOperation::Match) {
            FOR_EACH_LANE(other, lanes)
            request.result |= unsigned(warp[other].request->operand == request.operand) << other;
        } else if (operation == WarpOperation::Shuffle || operation == WarpOperation::Shift) {
            // What a lane reads from an absent one is undefined.
            if (!(lanes >> request.operand % 32 & 1))
                memset(request.to, observer::UNDEFINED_BYTE, request.bytes);
            else if (request.bytes == 4)
                memcpy(request.to, warp[request.operand % 32].request->from, 4);
            else
                memcpy(request.to, warp[request.operand % 32].request->from, request.bytes);
        }
    }
}

static bool are_alike(const WarpRequest& one, const WarpRequest& other) {
    return one.mask == other.mask && one.operation == other.operation && one.bytes == other.bytes;
}

// Completes the operation that `lane` waits in, if all the live lanes of its mask are in it.
static void complete_warp_operation(Worker& worker, unsigned warp, unsigned lane) {
    Thread* fibers = worker.fibers + warp * 32;
    const WarpRequest& request = *fibers[lane].request;
    unsigned lanes = (request.mask | 1u << lane) & worker.warps[warp].live;
    if (lanes & ~worker.warps[warp].waiting) return;
    FOR_EACH_LANE(other, lanes)
    if (!are_alike(request, *fibers[other].request)) return;
    observer::pass_warp_operation(worker, warp, lanes);
    exchange(fibers, lanes);
    worker.warps[warp].waiting &= ~lanes;
    FOR_EACH_LANE(other, lanes) worker.ready.push(warp * 32 + other);
}

static void complete_warp_operations(Worker& worker, unsigned warp) {
    FOR_EACH_LANE(lane, worker.warps[warp].waiting)
    if (worker.warps[warp].waiting >> lane & 1) complete_warp_operation(worker, warp, lane);
}

static void warp_operation(Block* block, unsigned thread, WarpRequest* request) {
    Worker& worker = *static_cast<Worker*>(block);
    detach(worker, thread);
    worker.fibers[thread].request = request;
    worker.fibers[thread].waits_at = CALL_SITE(block);
    observer::arrive_at_warp_operation(worker, thread);
    worker.warps[thread / 32].waiting |= 1u << thread % 32;
    complete_warp_operation(worker, thread / 32, thread % 32);
    suspend(worker, thread);
}

static unsigned active_lanes(Block* block, unsigned thread, unsigned site) {
    Worker& worker = *static_cast<Worker*>(block);
    detach(worker, thread);
    worker.fibers[thread].site = site;
    worker.warps[thread / 32].converging |= 1u << thread % 32;
    suspend(worker, thread);
    return worker.fibers[thread].active_lanes;
}

// Releases each warp's lanes at the earliest line, which may then catch up with those at a later.
static bool resolve_active_lanes(Worker& worker) {
    for (unsigned warp = 0; warp * 32 < worker.threads; warp++) {
        Thread* fibers = worker.fibers + warp * 32;
        unsigned& converging = worker.warps[warp].converging;
        unsigned site = ~0u, lanes = 0;
        FOR_EACH_LANE(lane, converging) site = fibers[lane].site < site ? fibers[lane].site : site;
        FOR_EACH_LANE(lane, converging) lanes |= unsigned(fibers[lane].site == site) << lane;
        FOR_EACH_LANE(lane, lanes)
        fibers[lane].active_lanes = lanes, worker.ready.push(warp * 32 + lane);
        converging &= ~lanes;
        if (lanes) observer::converge(worker, warp, lanes);
    }
    return worker.ready.size();
}

// A barrier of the block can only be held up for good by a thread that waits in a warp operation, or
// at a named barrier.
static void report_deadlock(Worker& worker) {
    for (unsigned number = 0; worker.has_named_barriers && number < NAMED_BARRIERS; number++)
        for (unsigned thread = 0; thread < worker.threads; thread++)
            if (worker.named_barriers[number].waiting[thread / 32] >> thread % 32 & 1)
                stop(worker, party(worker, thread, "in", worker.fibers[thread].waits_at), {},
                     "endless wait: only %u threads come to barrier %u",
                     worker.named_barriers[number].arrived, number);
    unsigned warp = 0;
    while (!worker.warps[warp].waiting) warp++;
    const Thread* fibers = worker.fibers + warp * 32;
    const unsigned waiting = worker.warps[warp].waiting, lane = __builtin_ctz(waiting);
    const WarpRequest& request = *fibers[lane].request;
    FOR_EACH_LANE(other, request.mask & worker.warps[warp].live) {
        bool is_in_warp_operation = waiting >> other & 1;
        if (is_in_warp_operation && are_alike(request, *fibers[other].request)) continue;
        const char* place = !is_in_warp_operation                         ? "at a barrier"
                            : fibers[other].request->mask != request.mask ? "with another mask"
                                                                          : "in another operation";
        stop(worker, party(worker, warp * 32 + lane, "operation by", fibers[lane].waits_at),
             party(worker, warp * 32 + other, "wait by", fibers[other].waits_at),
             "wrong warp mask: an operation can never complete, as its mask 0x%08x names lane %u, "
             "which waits %s",
             request.mask, other, place);
    }
    stop(worker, party(worker, warp * 32 + lane, "in", fibers[lane].waits_at), {},
         "wrong warp mask: an operation with the mask 0x%08x can never complete", request.mask);
}

}  // namespace ks_cpu
