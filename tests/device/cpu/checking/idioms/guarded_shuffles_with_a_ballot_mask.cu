// Launch: 4, 32
// Result: 5050

__global__ void run(const int* x, int* y, int* fresh, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned mask = __ballot_sync(0xffffffff, i < n);
    if (i >= n) return;
    int sum = x[i];
    for (int step = 16; step > 0; step /= 2) {
        int other = __shfl_down_sync(mask, sum, step);
        if (threadIdx.x + step < __popc(mask)) sum += other;
    }
    if (threadIdx.x == 0) atomicAdd(y, sum);
}
