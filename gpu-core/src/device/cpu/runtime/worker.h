// The state of a host thread that runs blocks, and how it ends a launch that has failed.

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

namespace ks_cpu {

constexpr unsigned MAX_THREADS = 1024, MAX_WARPS = MAX_THREADS / 32;
constexpr size_t MAX_SHARED_BYTES = 232448;

// Threads in the order in which they will run.
class Queue {
    unsigned short items[MAX_THREADS];
    unsigned head, tail;

public:
    void clear() { head = tail = 0; }
    unsigned size() const { return tail - head; }
    void push(unsigned thread) { items[tail++ % MAX_THREADS] = thread; }
    unsigned front() const { return items[head % MAX_THREADS]; }
    unsigned pop() { return items[head++ % MAX_THREADS]; }
};

struct Thread {
    void* suspended;  // Its stack pointer.
    Stack* stack;
    WarpRequest* request;
    const void* waits_at;  // The instruction after its call of a barrier or a warp operation.
    unsigned site, active_lanes, agreeing;
};

// Sets of lanes.
struct Warp {
    unsigned live, waiting, converging;
};

// A barrier of some of a block's threads.
struct NamedBarrier {
    unsigned arrived, agreeing;
    unsigned waiting[MAX_WARPS];
};
constexpr unsigned NAMED_BARRIERS = 16;

// What a signal told of an instruction that the processor refused.
struct Crash {
    int signal;
    const void *address, *instruction;
};

struct Worker : Block {
    Job* job;
    unsigned long long block_rank, chunk_end, deadline;
    void* home;  // The host thread's own stack pointer.

    Stack* stack;  // The running one.
    Stack *taken[MAX_THREADS + 1], *spare[MAX_THREADS + 1];
    unsigned taken_count, spare_count;

    unsigned started, live;
    bool is_looping;  // Whether the threads from `started` on are running as a plain loop.
    bool has_fibers;  // Whether a thread of this block has waited. Only then is the rest valid.
    Queue ready, yielded, at_barrier;
    unsigned agreeing;
    Tally tally;
    Warp warps[MAX_WARPS];
    Thread fibers[MAX_THREADS];
    bool has_named_barriers;
    NamedBarrier named_barriers[NAMED_BARRIERS];
    unsigned long long checked_address;  // That of the access that the checker is looking at.

    // The running block's indices that were out of range for a whole array.
    unsigned strays;
    long long first_stray, first_stray_length;

    Crash crash;
    alignas(16) char signal_stack[64 << 10];

    alignas(1024) char shared_memory[MAX_SHARED_BYTES];
};

// The worker whose kernel this host thread is running. Signal handlers read it, so its first use
// should not allocate.
#ifdef __GLIBC__
__attribute__((tls_model("initial-exec")))
#endif
static thread_local Worker* running;

// Visits each lane of a set, from the lowest.
#define FOR_EACH_LANE(lane, lanes)                                                     \
    for (unsigned rest_ = (lanes), lane; rest_ && (lane = __builtin_ctz(rest_), true); \
         rest_ &= rest_ - 1)

// Where in its kernel the caller is.
#define CALL_SITE(block)                                                  \
    ((block)->site ? reinterpret_cast<const void*>(size_t((block)->site)) \
                   : __builtin_return_address(0))

static unsigned long long nanoseconds() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}

[[noreturn]] static void go_home(Worker& worker) {
    void* abandoned;
    ks_switch(&abandoned, worker.home);
    __builtin_unreachable();
}

static bool has_failed(const Job& job) { return __atomic_load_n(&job.outcome, __ATOMIC_RELAXED); }

static bool is_first_to_fail(Job& job, Outcome outcome) {
    unsigned sound = Sound;
    return __atomic_compare_exchange_n(&job.outcome, &sound, outcome, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
}

// A thread of the running block.
static Party party(const Worker& worker, unsigned thread, const char* role,
                   const void* instruction) {
    return {role, instruction, nullptr, 0, thread, worker.block_rank};
}

// Ends the launch. Kernels own nothing, so their stacks are simply dropped.
[[noreturn]] __attribute__((format(printf, 4, 5))) static void
stop(Worker& worker, Party first, Party second, const char* format, ...) {
    if (is_first_to_fail(*worker.job, Faulted)) {
        Fault& fault = worker.job->fault;
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(fault.what, sizeof fault.what, format, arguments);
        va_end(arguments);
        fault.parties[0] = first, fault.parties[1] = second;
        fault.address = worker.checked_address;
    }
    go_home(worker);
}

[[noreturn]] static void run_out_of_memory(Worker& worker) {
    is_first_to_fail(*worker.job, OutOfMemory);
    go_home(worker);
}

}  // namespace ks_cpu
