// The functions that `runtime.rs` calls.

#include <errno.h>
#include <unistd.h>

#define KS_EXPORT extern "C" __attribute__((visibility("default")))

using namespace ks_cpu;

// Unbuffered, so that the text is out by the time the launch returns. It is formatted in memory
// first: a fault inside `vdprintf` would leave a dead stream on the C library's list.
static int print(const char* format, va_list arguments) {
    char text[8192];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(text, sizeof text, format, arguments);
    if (length >= int(sizeof text)) {
        length = vdprintf(1, format, again);
    } else {
        for (int done = 0; done < length;) {
            ssize_t written = write(1, text + done, length - done);
            if (written < 0 && errno != EINTR) break;
            if (written > 0) done += written;
        }
    }
    va_end(again);
    return length;
}

// Called once, before anything else.
KS_EXPORT void ks_start() {
    tolerate_division();
    catch_crashes();
}

// A worker serves the thread that makes it. Returns null if memory has run out.
KS_EXPORT Worker* ks_new_worker() {
    void* memory;
    if (posix_memalign(&memory, alignof(Worker), sizeof(observer::Subject)) != 0) return nullptr;
    Worker* worker = static_cast<Worker*>(memory);
    worker->dynamic_shared = worker->shared_memory;
    worker->barrier = barrier;
    worker->named_barrier = named_barrier;
    worker->events = observer::EVENTS;
    worker->warp = warp_operation;
    worker->active_lanes = active_lanes;
    worker->yield = yield;
    worker->grid_barrier = grid_barrier;
    worker->nanoseconds = nanoseconds;
    worker->print = print;
    worker->fail = [](Block* block, unsigned thread, const char* what, const char* file,
                      unsigned line) {
        Worker& worker = *static_cast<Worker*>(block);
        stop(worker, {"in", CALL_SITE(block), file, line, thread, worker.block_rank}, {}, "%s",
             what);
    };
    worker->refuse_index = refuse_index;
    worker->note_stray_index = note_stray_index;
    lend_signal_stack(*worker);
    return worker;
}

KS_EXPORT void ks_free_worker(Worker* worker) {
    take_back_signal_stack(*worker);
    free(worker);
}

// Runs blocks until none is left or, unless `patience` is 0, for about that many nanoseconds.
KS_EXPORT void ks_work(Worker* worker, Job* job, unsigned long long patience) {
    worker->job = job;
    worker->size = job->block, worker->grid = job->grid;
    worker->threads = job->block.x * job->block.y * job->block.z;
    worker->is_cooperative = job->is_cooperative;
    worker->grid_workspace = job->is_cooperative ? job->grid_workspace : nullptr;
    worker->dynamic_shared_bytes = job->dynamic_shared_bytes;
    worker->parameters = job->parameters;
    worker->deadline = patience ? nanoseconds() + patience : 0;
    run_blocks(*worker);
}
