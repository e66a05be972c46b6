// Launch: 1, 1
// Report: uninitialised memory: read of local `total`, which nothing has written
__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    auto work = [&](int at) {
        int total;
        if (mended) total = 0;
        return total + x[at];  // Blamed.
    };
    y[0] = work(1);
}
