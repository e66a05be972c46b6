// Launch: 1, 2
// Report: race: two threads touch shared `word[

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    __shared__ int word;
    if (threadIdx.x == 0) word = x[0];  // Blamed.
    if (mended) __syncthreads();
    if (threadIdx.x == 1) reinterpret_cast<char*>(&word)[2] = 7;  // Blamed.
    __syncthreads();
    y[threadIdx.x] = word;
}
