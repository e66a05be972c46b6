// Launch: 1, 8
// Report: misaligned access: `x[1]` is not at a multiple of 16 bytes
// Clang does not tell the alignment of a struct that it copies.

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    const int* start = x + (mended ? 4 : 1);
    int4 pack = reinterpret_cast<const int4*>(start)[threadIdx.x];  // Blamed.
    y[threadIdx.x] = pack.x + pack.y + pack.z + pack.w;
}
