// Launch: 1, 32
// Report: asynchronous copy: read of shared `staged[
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    __shared__ __align__(16) int staged[32];
    auto block = cooperative_groups::this_thread_block();
    cooperative_groups::memcpy_async(block, staged, x, sizeof staged);  // Blamed.
    mended ? cooperative_groups::wait(block) : block.sync();
    y[threadIdx.x] = staged[31 - threadIdx.x];  // Blamed.
    cooperative_groups::wait(block);
}
