// Launch: 1, 1
// Report: uninitialised memory: read of local `chosen`, which nothing has written
__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    switch (x[0]) {
        case 1:
            int chosen;
            if (mended) chosen = 3;
            y[0] = chosen;  // Blamed.
            break;
        default:
            y[0] = 1;
    }
}
