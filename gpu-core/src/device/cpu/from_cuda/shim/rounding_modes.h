// Sets the processor's rounding for one operation.

extern "C" int fesetround(int);

namespace ks_cpu {

// The C library's numbers for the modes.
#ifdef __x86_64__
enum HardwareRounding { Round_rn = 0, Round_rd = 0x400, Round_ru = 0x800, Round_rz = 0xc00 };
#else
enum HardwareRounding {
    Round_rn = 0,
    Round_ru = 0x400000,
    Round_rd = 0x800000,
    Round_rz = 0xc00000
};
#endif

// Hides a value from the optimiser, which would fuse a product with a sum, or compute with it in
// another mode.
template <class T> KS_INLINE T pinned(T x) {
    if constexpr (T(0.5) == 0) __asm__ volatile("" : "+r"(x));
#ifdef __x86_64__
    else
        __asm__ volatile("" : "+x"(x));
#else
    else
        __asm__ volatile("" : "+w"(x));
#endif
    return x;
}

template <HardwareRounding mode> struct RoundingScope {
    KS_INLINE RoundingScope() {
        if constexpr (mode != Round_rn) fesetround(mode);
    }
    KS_INLINE ~RoundingScope() {
        if constexpr (mode != Round_rn) fesetround(Round_rn);
    }
};

}  // namespace ks_cpu
