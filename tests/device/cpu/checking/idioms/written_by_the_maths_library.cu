// Launch: 1, 1
// Result: 4

__global__ void run(const int* x, int* y, int* fresh, int n) {
    frexpf(x[9], fresh);
    y[0] = fresh[0];
}
