#include <cuda/atomic>

#include "expect.h"

__device__ cuda::atomic<unsigned long long, cuda::thread_scope_device> arrivals{0};

__global__ void scoped_atomics(int zero, int* verdict) {
    __shared__ int count, least, bits, lock, guarded, message, flag;
    __shared__ float total;
    if (threadIdx.x == 0)
        count = bits = lock = guarded = flag = total = zero, least = 99, arrivals = 0;
    __syncthreads();

    using Shared = cuda::atomic_ref<int, cuda::thread_scope_block>;
    Shared(count).fetch_add(2, cuda::memory_order_relaxed);
    Shared { count }
    --;
    Shared(least).fetch_min(threadIdx.x + 5);
    Shared{bits} |= 1 << threadIdx.x % 8;
    cuda::atomic_ref<float, cuda::thread_scope_block>(total).fetch_add(0.5f);
    ++arrivals;

    for (int open = 0;
         !Shared(lock).compare_exchange_weak(open, 1, cuda::std::memory_order_acquire);)
        open = 0;
    guarded += 1;
    Shared(lock).store(0, cuda::std::memory_order_release);

    if (threadIdx.x == 63) {
        message = 42;
        cuda::atomic_thread_fence(cuda::memory_order_release, cuda::thread_scope_block);
        Shared(flag).store(1, cuda::memory_order_relaxed);
    }
    if (threadIdx.x == 0) {
        while (Shared(flag).load(cuda::memory_order_acquire) == 0) {
        }
        EXPECT(message == 42);
    }
    __syncthreads();

    if (threadIdx.x > 0) return;
    EXPECT(count == 64 && least == 5 && bits == 255 && total == 32 && guarded == 64 &&
           arrivals.load() == 64);
    const Shared counter(count);
    int expected = 1;
    EXPECT(!counter.compare_exchange_strong(expected, 2) && expected == 64 &&
           counter.exchange(6) == 64);
    EXPECT(counter.fetch_xor(3) == 6 && counter.fetch_and(4) == 5 && counter.fetch_max(9) == 4 &&
           (counter -= 2) == 7);
    counter = 3;
    counter.wait(7);
    EXPECT(cuda::std::atomic_ref<int>(count).load() == 3);
}
