// Launch: 1, 1
// Result: 5
struct Packed { unsigned low : 4, high : 4; };

__global__ void run(const int* x, int* y, int* fresh, int n) {
    Packed packed;
    packed.low = x[1], packed.high = x[2];
    y[0] = packed.low + packed.high;
}
