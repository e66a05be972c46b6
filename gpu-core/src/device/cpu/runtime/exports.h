// The functions that `runtime.rs` calls.

#define KS_EXPORT extern "C" __attribute__((visibility("default")))

using namespace ks_cpu;

// Called once, before anything else.
KS_EXPORT void ks_start() {
    tolerate_division();
    observer::start();
}

// Returns null if memory has run out.
KS_EXPORT Worker* ks_new_worker() {
    void* memory;
    if (posix_memalign(&memory, alignof(Worker), sizeof(observer::Subject)) != 0) return nullptr;
    Worker* worker = static_cast<Worker*>(memory);
    worker->dynamic_shared = worker->shared_memory;
    worker->barrier = barrier;
    worker->warp = warp_operation;
    worker->active_lanes = active_lanes;
    worker->yield = yield;
    worker->grid_barrier = grid_barrier;
    worker->nanoseconds = nanoseconds;
    // Unbuffered, so that the text is out by the time the launch returns.
    worker->print = [](const char* format, va_list arguments) { return vdprintf(1, format, arguments); };
    worker->fail = [](Block* block, unsigned thread, const char* what, const char* file, unsigned line) {
        Worker& worker = *static_cast<Worker*>(block);
        stop(worker, {"in", __builtin_return_address(0), file, line, thread, worker.block_rank}, {}, "%s", what);
    };
    return worker;
}

KS_EXPORT void ks_free_worker(Worker* worker) { free(worker); }

// Runs blocks until none is left or, unless `patience` is 0, for about that many nanoseconds.
KS_EXPORT void ks_work(Worker* worker, Job* job, unsigned long long patience) {
    worker->job = job;
    worker->size = job->block, worker->grid = job->grid;
    worker->threads = job->block.x * job->block.y * job->block.z;
    worker->is_cooperative = job->is_cooperative;
    worker->parameters = job->parameters;
    worker->deadline = patience ? nanoseconds() + patience : 0;
    run_blocks(*worker);
}
