// Launch: 1, 2
// Result: 11

__device__ constexpr int third() {
    int values[3] = {1, 2, 3};
    return values[2];
}

__global__ void run(const int* x, int* y, int* fresh, int n) {
    constexpr int three = third();
    switch (threadIdx.x) {
        case 0:
            atomicAdd(y, three);
            int pair[2];
            pair[x[0]] = 3;
            atomicAdd(y, pair[1]);
            break;
        default:
            atomicAdd(y, 5);
    }
}
