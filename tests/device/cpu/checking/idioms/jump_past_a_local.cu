// Launch: 1, 1
// Result: 2
__global__ void run(const int* x, int* y, int* fresh, int n) {
    switch (n) {
        case 0: break;
        int chosen;
        default: chosen = x[1], y[0] = chosen;
    }
}
