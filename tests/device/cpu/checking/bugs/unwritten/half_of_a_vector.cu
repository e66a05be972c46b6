// Launch: 1, 1
// Report: uninitialised memory: read of `fresh[2]`

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    for (int k = 0; k < x[mended ? 3 : 1]; k++) fresh[k] = k;
    __threadfence();
    int4 pack = *reinterpret_cast<int4*>(fresh);  // Blamed.
    y[0] = pack.x + pack.y + pack.z + pack.w;
}
