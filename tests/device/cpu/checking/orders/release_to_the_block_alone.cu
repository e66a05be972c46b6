// Launch: 2, 1
// Report: race: two threads touch `y[1]`
#include <cuda/atomic>

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    cuda::atomic_ref<int, cuda::thread_scope_device> flag(y[2]);
    if (blockIdx.x == 0) {
        y[1] = 5;  // Blamed.
        cuda::atomic_thread_fence(cuda::memory_order_release, mended ? cuda::thread_scope_device : cuda::thread_scope_block);
        flag.store(1, cuda::memory_order_relaxed);
    } else {
        flag.wait(0, cuda::memory_order_acquire);
        y[0] = y[1];  // Blamed.
    }
}
