// The functions that `runtime.rs` calls.

#include <stdlib.h>

#define KS_EXPORT extern "C" __attribute__((visibility("default")))

using namespace ks_cpu;

// Called once, before anything else.
KS_EXPORT void ks_start() { tolerate_division(); }

// Returns null if memory has run out.
KS_EXPORT Worker* ks_new_worker() {
    void* memory;
    if (posix_memalign(&memory, alignof(Worker), sizeof(Worker)) != 0) return nullptr;
    Worker* worker = static_cast<Worker*>(memory);
    worker->dynamic_shared = worker->shared_memory;
    worker->barrier = barrier;
    worker->warp = warp_operation;
    worker->active_lanes = active_lanes;
    worker->yield = yield;
    worker->grid_barrier = grid_barrier;
    worker->fail = [](Block* block, unsigned thread, const char* what, const char* file, unsigned line) {
        stop(*static_cast<Worker*>(block), thread, {file, line}, "%s", what);
    };
    return worker;
}

KS_EXPORT void ks_free_worker(Worker* worker) { free(worker); }

// Runs blocks until none is left or, unless `patience` is 0, for about that many nanoseconds.
KS_EXPORT void ks_work(Worker* worker, Job* job, unsigned long long patience) {
    worker->job = job;
    worker->size = job->block, worker->grid = job->grid;
    worker->threads = job->block.x * job->block.y * job->block.z;
    worker->parameters = job->parameters;
    worker->deadline = patience ? nanoseconds() + patience : 0;
    run_blocks(*worker);
    if (job->is_cooperative) __atomic_add_fetch(&job->blocks_ended, 1, __ATOMIC_SEQ_CST);
}
