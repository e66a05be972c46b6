// What every kernel can use.

#define KS_DEVICE __device__ __forceinline__

// Arrays stay in registers only if the loops over them are unrolled.
#if defined(KERNELSMITH_CHECKED)
#define KS_UNROLL
#elif defined(KERNELSMITH_CPU) && !defined(__clang__)
#define KS_UNROLL _Pragma("GCC unroll 16")
#else
#define KS_UNROLL _Pragma("unroll")
#endif

// On a CPU, a loop over the many items of a narrow pack is left for the compiler to vectorise.
#ifdef KERNELSMITH_CPU
#define KS_EACH_ITEM _Pragma("GCC unroll 4")
#define KS_NO_UNROLL
#define KS_OFFSET(Struct, field) __builtin_offsetof(Struct, field)
#else
#define KS_EACH_ITEM KS_UNROLL
#define KS_NO_UNROLL _Pragma("unroll 1")
#define KS_OFFSET(Struct, field) __INTADDR__(&((Struct*)0)->field)
#endif

namespace ks {

template <bool FIRST, class A, class B> struct Choose {
    typedef A type;
};
template <class A, class B> struct Choose<false, A, B> {
    typedef B type;
};

template <class T, int N> struct PackAlignment {
    static constexpr unsigned BYTES = sizeof(T) * N, LOWEST_BIT = BYTES & (0u - BYTES);
    static constexpr unsigned WIDEST = LOWEST_BIT < 16 ? LOWEST_BIT : 16;
    static constexpr unsigned value = WIDEST > alignof(T) ? WIDEST : alignof(T);
};

// Neighbouring elements that move in one access.
template <class T, int N> struct alignas(PackAlignment<T, N>::value) Pack {
    T items[N];
};

// The type in which a pack travels.
#if defined(KERNELSMITH_CPU) && !defined(KERNELSMITH_CHECKED)
// The host's compiler vectorises narrow elements only if they stay what they are.
template <class T, int N> using Carrier = Pack<T, N>;
#else
// Narrow elements travel as 32-bit words, or the compiler splits their access.
template <class T, int N>
using Carrier = typename Choose<(sizeof(T) < 4 && sizeof(T) * N % 4 == 0),
                                Pack<unsigned, (sizeof(T) * N + 3) / 4>, Pack<T, N>>::type;
#endif

template <class To, class From> KS_DEVICE To bit_cast(const From& from) {
    union {
        From from;
        To to;
    } both = {from};
    return both.to;
}

// The first word of an alarm that is raised tells how to read the value. The number of the axis is
// added to the last mark.
enum AlarmMark : unsigned long long {
    UNSIGNED_VALUE = 1,
    SIGNED_VALUE,
    ABSENT_AXIS,
    WRONG_COUNT,
    PAST_RADIUS,
    ALONG_AXIS
};

// The first thread to get here is the one reported.
KS_DEVICE void raise_as(AlarmMark mark, unsigned long long* alarm, long long value,
                        long long bound) {
    if (*(volatile unsigned long long*)alarm == 0 &&
        atomicCAS(alarm, 0ull, (unsigned long long)mark) == 0) {
        alarm[1] = value;
        alarm[2] = bound;
    }
}

// Fails the first read-back of all that is computed from what this launch writes.
template <class Value>
KS_DEVICE void raise(unsigned long long* alarm, Value value, long long bound = 0) {
    raise_as(value > 0 ? UNSIGNED_VALUE : SIGNED_VALUE, alarm, (long long)value, bound);
}

// Every kernel that the library writes starts with this wait for the one before it. In return the
// driver may leave out its own, which makes a launch a sixth cheaper.
KS_DEVICE void await_earlier_work() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    // A compiler may move a read-only load up across the wait, but not across an exit that it
    // cannot rule out. No multiprocessor has this number.
    asm volatile("{ .reg .u32 id; .reg .pred never; griddepcontrol.wait; mov.u32 id, %smid;"
                 "  setp.eq.u32 never, id, 0xffffffff; @never exit; }" ::
                     : "memory");
#endif
}

}  // namespace ks
