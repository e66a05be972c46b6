// A whole program for nvcc: kernels, the functions that launch them, a timer and a main.
#include <cuda_runtime.h>

#include <chrono>
#include <iostream>
#include <vector>

using namespace std;
using std::cout;

#define HD __host__ __device__
#define HD_INLINE HD inline
#define LIMIT (square(kRoot))
#define CHECK(call)                             \
    do {                                        \
        if ((call) != cudaSuccess) fail(#call); \
    } while (0)

static const int kRoot = 8;
constexpr int square(int x) { return x * x; }
typedef int value_t;
template <class T = value_t> struct Range {
    T low, high;
};
static std::vector<std::string> messages;

struct Timer {
    std::chrono::steady_clock::time_point start;
    Timer();
};
Timer::Timer() : start(std::chrono::steady_clock::now()) {}

static void fail(const char* what) { std::cerr << what << std::endl; }

HD_INLINE value_t clamp(value_t x, Range<> range) {
    return x < range.low ? range.low : x > range.high ? range.high : x;
}

struct Clamp {
    HD value_t operator()(value_t x) const { return clamp(x, {-LIMIT, LIMIT}); }
};

template <class Op> __global__ void apply(value_t* data, int n) {
    if (threadIdx.x < n) data[threadIdx.x] = Op()(data[threadIdx.x]);
}

#define NEGATE(T) \
    extern "C" __global__ void negate_##T(T* x) { x[threadIdx.x] = -x[threadIdx.x]; }
NEGATE(int)
NEGATE(float)

template <class Op> void apply(std::vector<value_t>& host, cudaStream_t stream = 0) {
    value_t* data;
    CHECK(cudaMalloc(&data, host.size() * sizeof(value_t)));
#ifdef VERBOSE
    cout << "launching {" << endl;
#endif
    apply<Op><<<1, host.size(), 0, stream>>>(data, host.size());
    CHECK(cudaFree(data));
}

int main() {
    Timer timer;
    vector<value_t> host(32);
    apply<Clamp>(host);
}
