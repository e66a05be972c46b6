// Launch: 2, 1
// Report: an atomic of one block's scope does not reach the other
__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    if (mended) atomicAdd(y, 1);
    if (!mended) atomicAdd_block(y, 1);  // Blamed.
}
