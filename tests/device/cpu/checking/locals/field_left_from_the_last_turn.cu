// Launch: 1, 32
// Report: uninitialised memory: read of local `range`, which nothing has written
struct Range { int low, high; };

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    for (int turn = 0; turn < 2; turn++) {
        Range range;
        if (turn == 0 || mended) range.high = turn;
        y[threadIdx.x] = range.high;  // Blamed.
    }
}
