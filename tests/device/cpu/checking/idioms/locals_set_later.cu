// Launch: 1, 32
// Result: 12
#define SHARED __shared__
#define SWAP(a, b) { decltype(a) kept = a; a = b; b = kept; }

struct Plus { __device__ int operator()(int a, int b) const { return a + b; } };
struct Preset { int value = 1; };
struct Padded { char tag; double value; };

template <class T> __device__ T from_leader(T value) { return __shfl_sync(~0u, value, 0); }
template <class F> __device__ int apply(F function) { return function(0, 1); }
__device__ int tag_of(Padded padded) { return padded.tag; }
__device__ Padded tagged() { Padded padded; padded.tag = 1; return padded; }

__global__ void run(const int* x, int* y, int* fresh, int n) {
    SHARED int common, table[2];
    int direct, wrapped, copied, low, high;
    int2 pair;
    if (threadIdx.x == 0) direct = wrapped = pair.x = common = table[1] = 1;
    direct = __shfl_sync(~0u, direct, 0);
    wrapped = from_leader<int>(wrapped) * __shfl_sync(~0u, pair.x, 0);
    __syncthreads();

    float whole, part = modff(1.f, &whole), sine, cosine;
    sincosf(part, &sine, &cosine);
    memcpy(&copied, x, sizeof copied);
    unsigned char lookalike;
    lookalike = 0xa5;
    low = 1, high = 0;
    SWAP(low, high)
    Plus plus;
    Preset preset;
    Padded returned;
    returned = tagged();
    y[threadIdx.x] = direct + wrapped + common + table[1] + whole + cosine + copied + (lookalike == 0xa5) +
                     high + apply(plus) + preset.value + tag_of(returned);
}
