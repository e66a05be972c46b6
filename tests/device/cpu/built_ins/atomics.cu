#include "expect.h"

// For a block of 100 threads.
__global__ void atomics(int zero, int* verdict) {
    __shared__ int sum, difference, least, greatest, swapped, exchanged, exchanges;
    __shared__ unsigned all, any, parity, up, down;
    __shared__ unsigned long long wide;
    __shared__ float real;
    __shared__ double precise;
    const int thread = threadIdx.x + zero;
    if (thread == 0) {
        sum = difference = least = greatest = swapped = exchanged = exchanges = 0;
        all = ~0u, any = parity = up = down = 0, wide = 0, real = 0, precise = 0;
    }
    __syncthreads();
    atomicAdd_block(&sum, thread), atomicSub(&difference, thread);
    atomicMin(&least, 50 - thread), atomicMax(&greatest, 50 - thread);
    atomicAnd(&all, ~(1u << thread % 8)), atomicOr(&any, 1u << thread % 8),
        atomicXor(&parity, thread + 1);
    atomicInc(&up, 6), atomicDec(&down, 6);
    atomicAdd(&wide, 1ull << 32), atomicAdd(&real, 0.5f), atomicAdd(&precise, 0.25);
    atomicAdd(&exchanges, atomicExch(&exchanged, thread + 1));
    const int winners = __syncthreads_count(atomicCAS(&swapped, 0, thread + 1) == 0);

    EXPECT(sum == 4950 && difference == -4950 && least == -49 && greatest == 50);
    EXPECT(all == 0xffffff00 && any == 0xff && parity == 100);
    EXPECT(up == 2 && down == 5);
    EXPECT(wide == 100ull << 32 && real == 50 && precise == 25);
    EXPECT(exchanges + exchanged == 5050 && winners == 1 && swapped > 0);
}
