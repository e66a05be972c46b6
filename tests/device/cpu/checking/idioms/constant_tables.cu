// Launch: 1, 3
// Result: 426

__constant__ int ones[3] = {1, 2, 3};
__device__ const int tens[3] = {10, 20, 30};

__device__ int pick(const int* table, int at) { return table[at]; }

__global__ void run(const int* x, int* y, int* fresh, int n) {
    const int hundreds[3] = {0, 100, 200};
    atomicAdd(y, pick(ones, threadIdx.x) + pick(tens, threadIdx.x) + pick(hundreds, threadIdx.x));
    atomicAdd(y, "\x0a\x14\x1e"[threadIdx.x]);
}
