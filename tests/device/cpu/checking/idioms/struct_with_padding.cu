// Launch: 1, 2
// Result: 12

struct Best {
    char index;
    long long value;
};

__global__ void run(const int* x, int* y, int* fresh, int n) {
    __shared__ Best staged[2];
    staged[threadIdx.x].index = 1;
    staged[threadIdx.x].value = 5;
    __syncthreads();
    Best other = staged[1 - threadIdx.x];
    atomicAdd(y, other.index + int(other.value));
}
