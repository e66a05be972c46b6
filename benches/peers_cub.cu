// Time CUB and Thrust on the benchmark's workloads, with the method and output of peers.py.
// Build: nvcc -O3 -arch=native peers_cub.cu -o peers_cub
// Usage: peers_cub [PREFIX ...]
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cub/cub.cuh>
#include <string>
#include <thrust/execution_policy.h>
#include <thrust/random.h>
#include <thrust/shuffle.h>
#include <vector>

constexpr int N = 1 << 28;

void check(cudaError_t status) {
    if (status != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(status));
        exit(1);
    }
}

std::vector<std::string> prefixes;

template <class Call> void report(const std::string& workload, const char* peer, Call call) {
    auto starts_it = [&](const std::string& prefix) { return workload.rfind(prefix, 0) == 0; };
    if (!prefixes.empty() && std::none_of(prefixes.begin(), prefixes.end(), starts_it)) return;
    auto batch = [&](int count) {
        auto start = std::chrono::steady_clock::now();
        for (int k = 0; k < count; ++k) call();
        check(cudaDeviceSynchronize());
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
               count;
    };
    batch(1);
    int count = std::clamp(int(0.02 / batch(1)), 1, 2000);
    std::vector<double> samples(7);
    for (double& sample : samples) sample = batch(count);
    std::sort(samples.begin(), samples.end());
    printf("{\"workload\": \"%s\", \"peer\": \"%s\", \"us\": %.2f}\n", workload.c_str(), peer,
           1e6 * samples[3]);
}

// Fills x with scale * (a hashed index below `levels`).
template <class T> __global__ void fill(T* x, unsigned levels, float scale) {
    unsigned long long i = blockIdx.x * 256ull + threadIdx.x, h = (i + 1) * 0x9E3779B97F4A7C15ull;
    h = (h ^ h >> 30) * 0xBF58476D1CE4E5B9ull;
    h = (h ^ h >> 27) * 0x94D049BB133111EBull;
    x[i] = T((h >> 32) % levels * scale);
}

// Shifts each code down by fewer than `bits` bits, which comes close to Zipf's law.
__global__ void skew(int* x, unsigned bits) {
    unsigned long long i = blockIdx.x * 256ull + threadIdx.x;
    x[i] >>= (i * 0xD1342543DE82EF95ull >> 32) % bits;
}

// Hands Thrust a preallocated buffer, so that cudaMalloc stays out of its time.
struct Scratch {
    using value_type = char;
    char* memory;
    char* allocate(std::ptrdiff_t) { return memory; }
    void deallocate(char*, size_t) {}
};

int main(int count, char** arguments) {
    prefixes.assign(arguments + 1, arguments + count);
    size_t room = 4ull * N;
    char *in, *out, *work;
    for (char** buffer : {&in, &out, &work}) check(cudaMalloc(buffer, room));
    auto *floats = (float*)in, *float_out = (float*)out;
    auto *ints = (int*)in, *int_out = (int*)out;
    auto* bytes = (unsigned char*)in;
    using Histogram = cub::DeviceHistogram;

    fill<<<N / 256, 256>>>(floats, 1 << 24, 0x1p-24f);
    report("reduce/sum_f32", "cub",
           [&] { check(cub::DeviceReduce::Sum(work, room, floats, float_out, N)); });
    report("reduce/argmax_f32", "cub", [&] {
        check(cub::DeviceReduce::ArgMax(work, room, floats, float_out, (long long*)out + 1, N));
    });
    report("hist/f32_1000_even", "cub", [&] {
        check(Histogram::HistogramEven(work, room, floats, int_out, 1001, 0.f, 1.f, N));
    });
    report("sort/f32", "cub",
           [&] { check(cub::DeviceRadixSort::SortKeys(work, room, floats, float_out, N / 4)); });
    for (auto [name, levels] :
         {std::pair{"hist/u8_256_uniform", 256}, {"hist/u8_256_one_bin", 1}}) {
        fill<<<N / 256, 256>>>(bytes, levels, 1);
        report(name, "cub", [&] {
            check(Histogram::HistogramEven(work, room, bytes, int_out, 257, 0, 256, N));
        });
    }
    fill<<<N / 256, 256>>>(ints, 1 << 16, 1);
    report("hist/i32_65536", "cub",
           [&] { check(Histogram::HistogramEven(work, room, ints, int_out, 65537, 0, 65536, N)); });
    // Each block has a copy of all bins. That takes gigabytes here, and is too much for 2^24 bins.
    for (auto [name, bits] : {std::pair{"hist/i32_1048576", 1}, {"hist/i32_1048576_skewed", 20}}) {
        fill<<<N / 256, 256>>>(ints, 1 << 20, 1);
        skew<<<N / 256, 256>>>(ints, bits);
        char* copies = nullptr;
        size_t size = 0;
        auto call = [&] {
            check(Histogram::HistogramEven(copies, size, ints, int_out, (1 << 20) + 1, 0, 1 << 20,
                                           N));
        };
        call();
        check(cudaMalloc(&copies, size));
        report(name, "cub", call);
        check(cudaFree(copies));
    }
    fill<<<N / 256, 256>>>(ints, 4, 1);
    report("scan/sum_i32", "cub",
           [&] { check(cub::DeviceScan::InclusiveSum(work, room, ints, int_out, N)); });
    Scratch scratch{work};
    thrust::default_random_engine engine;
    for (int n : {120'000, 1'000'000, 100'000'000})
        report("shuffle/i32_" + std::to_string(n), "thrust", [&] {
            thrust::shuffle_copy(thrust::cuda::par_nosync(scratch), ints, ints + n, int_out,
                                 engine);
        });
}
