// Launch: 1, 1
// Report: use after free

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    int* cell = static_cast<int*>(malloc(sizeof(int)));
    *cell = x[0];
    if (!mended) free(cell);
    y[0] = *static_cast<volatile int*>(cell);  // Blamed.
    if (mended) free(cell);
}
