// Launch: 1, 64
// Result: 100
__global__ void run(const int* x, int* y, int* fresh, int n) { y[0] = n; }
