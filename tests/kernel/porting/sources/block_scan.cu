/* A work-efficient exclusive scan of 2 * blockDim.x values, padded against bank conflicts. */
#define LOG_BANKS 5
#define PAD(i) ((i) + ((i) >> LOG_BANKS))

typedef unsigned int uint;

__global__ void block_scan(uint* g_out, const uint* g_in, const int n) {
    extern __shared__ uint temp[];
    int t = threadIdx.x, stride = 1;
    temp[PAD(t)] = g_in[t];
    temp[PAD(t + n / 2)] = g_in[t + n / 2];

    for (int d = n >> 1; d > 0; d >>= 1, stride <<= 1) {
        __syncthreads();
        if (t < d) temp[PAD(stride * (2 * t + 2) - 1)] += temp[PAD(stride * (2 * t + 1) - 1)];
    }
    if (t == 0) temp[PAD(n - 1)] = 0;
    for (int d = 1; d < n; d <<= 1) {
        stride >>= 1;
        __syncthreads();
        if (t < d) {
            int a = PAD(stride * (2 * t + 1) - 1), b = PAD(stride * (2 * t + 2) - 1);
            uint left = temp[a];
            temp[a] = temp[b];
            temp[b] += left;
        }
    }
    __syncthreads();
    g_out[t] = temp[PAD(t)];
    g_out[t + n / 2] = temp[PAD(t + n / 2)];
}
