#include "expect.h"

#define STAGE(T, name) __shared__ T name[2]

__device__ __constant__ int scale = 3;
static __constant__ const float halves[] = {0.5f, 1.5f};
__shared__ int everywhere[2];

struct Counter {
    int count;
    __device__ Counter() {}
    __device__ virtual int next() { return ++count; }
};

struct __align__(8) Pair {
    int items[2];
    __host__ __device__ __forceinline__ int& operator[](int at) { return items[at]; }
};

static __inline__ __device__ int twice(int x) {
    register int sum = x + x;
    return sum;
}
__device__ __forceinline__ int thrice(int x) { return 3 * x; }
__noinline__ __device__ int factorial(int n) { return n ? n * factorial(n - 1) : 1; }
__device__ __noinline__ Pair swapped(Pair pair) { return {{pair[1], pair[0]}}; }

template <class T, int N> __device__ T sum(const T (&values)[N]) {
    T total = 0;
#pragma unroll N
    for (T value : values) total += value;
    return total;
}

// For a block of 2 threads.
extern "C" {
__global__ inline void __launch_bounds__(64, 2)
    declarations(const __grid_constant__ int zero, int* __restrict__ verdict) {
    static __shared__ int first[2];
    __shared__ static int second[2];
    __shared__ alignas(16) int third[2];
    alignas(16) __shared__ int fourth[2];
    __device__ __shared__ Pair fifth, sixth;
    __shared__ union {
        int whole[2];
        float real[2];
    } seventh;
    STAGE(int, eighth);
    const int mine = threadIdx.x + zero, other = 1 - mine;
    first[mine] = second[mine] = third[mine] = fourth[mine] = fifth[mine] = mine;
    seventh.whole[mine] = eighth[mine] = everywhere[mine] = mine;
    __syncthreads();
    if (mine == 0) sixth = swapped(fifth);
    __syncthreads();
    EXPECT(first[other] + second[other] + third[other] + fourth[other] == 4 * other);
    EXPECT(seventh.whole[other] + eighth[other] + everywhere[other] + sixth[mine] == 4 * other);

    int locals[3] = {1, 2, mine}, *pointers[2] = {locals, locals + 1};
    alignas(16) float row[4] = {1, 2, 3, 4};
    const char word[] = "abc";
    Pair pairs[2][1] = {{fifth}, {sixth}};
    auto copied = [=] { return row[mine]; };
    row[mine] = 0;
    EXPECT(sum(locals) == 3 + mine && *pointers[mine] == 1 + mine && sizeof row == 16 &&
           word[mine] == 'a' + mine);
    EXPECT(copied() == 1 + mine && reinterpret_cast<float4*>(row)->w == 4 &&
           pairs[mine][0][0] == mine);

    int (*const choices[])(int) = {twice, thrice};
    Counter counter;
    counter.count = scale;
    Counter* volatile indirect = &counter;
    EXPECT(choices[mine](5) == 10 + 5 * mine && factorial(4 + zero) == 24 && indirect->next() == 4);
    EXPECT(halves[mine] == mine + 0.5f);
}
}
