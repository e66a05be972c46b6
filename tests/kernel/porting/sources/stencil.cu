// A seven-point stencil whose weights are in constant memory. Its macros have careless names.
#define N 12
#define C(i, j, k) in[((k) * N + (j)) * N + (i)]
#define T float
#define check(i) ((i) > 0 && (i) < N - 1)

__constant__ T weights[2];

__global__ void stencil(const T* __restrict__ in, T out[][N][N]) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int j = blockIdx.y * blockDim.y + threadIdx.y;
    const int k = blockIdx.z * blockDim.z + threadIdx.z;
    if (!check(i) || !check(j) || !check(k)) return;
    out[k][j][i] =
        weights[0] * C(i, j, k) + weights[1] * (C(i - 1, j, k) + C(i + 1, j, k) + C(i, j - 1, k) +
                                                C(i, j + 1, k) + C(i, j, k - 1) + C(i, j, k + 1));
}
