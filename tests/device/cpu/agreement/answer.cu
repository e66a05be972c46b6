// Evaluates one call in each block, with other arguments in each thread. The test defines CALLS as
// the cases of a switch. A table may define ONE and TWO as a 16-bit float and its pair, and COMPLEX.

typedef unsigned long long Bits;

template <class T> __device__ T from_bits(Bits bits) {
    T value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// A result, with the letter of its type as the tables of calls spell it, or `c` for two floats.
struct Answer {
    Bits bits = 0, kind = 'l';

    template <class T> __device__ void hold(T value, char letter) {
        memcpy(&bits, &value, sizeof value);
        kind = letter;
    }
    template <class Integer> __device__ void operator=(Integer value) { bits = value | 0; }
    __device__ void operator=(float value) { hold(value, 'f'); }
    __device__ void operator=(double value) { hold(value, 'd'); }
#ifdef ONE
    __device__ void operator=(ONE value) { hold(value, 'h'); }
    __device__ void operator=(TWO value) { hold(value, 'H'); }
#endif
    __device__ void operator=(float2 value) { hold(value, 'c'); }
#ifdef COMPLEX
    __device__ void operator=(COMPLEX value) { hold(value, 'c'); }
#endif
};

template <class T> struct Both {
    T items[2];
    __device__ Both(T first, T second) : items{first, second} {}
};

// What `apply` leaves in a cell of global memory that held `old`, provided that it returns `old`.
template <class T, class Apply> __device__ T updated(Bits* cell, T old, Apply apply) {
    *(T*)cell = old;
    T returned = apply((T*)cell);
    Bits before = 0, after = 0;
    memcpy(&before, &old, sizeof old);
    memcpy(&after, &returned, sizeof old);
    return before == after ? *(T*)cell : from_bits<T>(0x5555555555555555);
}
#define UPDATED(operation, old, ...) \
    updated(cell, old, [&](auto* at) { return operation(at, __VA_ARGS__); })

#define ARGUMENTS(T, letter)                                                  \
    T letter##0 = from_bits<T>(given[0]), letter##1 = from_bits<T>(given[1]), \
      letter##2 = from_bits<T>(given[2]), letter##3 = from_bits<T>(given[3])

// A question is the number of a call and four arguments.
__global__ void answer(const Bits* questions, Bits* answers) {
    const Bits* given = questions + 5 * (blockIdx.x * blockDim.x + threadIdx.x) + 1;
    Bits* cell = answers + 2 * (blockIdx.x * blockDim.x + threadIdx.x);
    ARGUMENTS(float, f);
    ARGUMENTS(double, d);
    ARGUMENTS(short, s);
    ARGUMENTS(int, i);
    ARGUMENTS(int, k);
    ARGUMENTS(unsigned, u);
    ARGUMENTS(long long, l);
    ARGUMENTS(Bits, q);
#ifdef ONE
    ARGUMENTS(ONE, h);
    ARGUMENTS(TWO, H);
#endif
    const int t = threadIdx.x;
    // For results that come through a pointer.
    float f = 0, g = 0;
    double d = 0, e = 0;
    int n = 0;
    bool yes = false, no = false;

    Answer result;
    switch (given[-1]) { CALLS }
    cell[0] = result.bits, cell[1] = result.kind;
}
