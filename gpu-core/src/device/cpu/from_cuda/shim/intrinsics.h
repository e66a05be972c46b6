// CUDA's integer, conversion and fast-maths intrinsics.

KS_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
KS_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
KS_INLINE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
KS_INLINE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
KS_INLINE int __ffs(int x) { return __builtin_ffs(x); }
KS_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
KS_INLINE unsigned long long __brevll(unsigned long long x) {
    x = (x >> 1 & 0x5555555555555555) | (x & 0x5555555555555555) << 1;
    x = (x >> 2 & 0x3333333333333333) | (x & 0x3333333333333333) << 2;
    return __builtin_bswap64((x >> 4 & 0x0f0f0f0f0f0f0f0f) | (x & 0x0f0f0f0f0f0f0f0f) << 4);
}
KS_INLINE unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
KS_INLINE unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
KS_INLINE unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
KS_INLINE unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0) return mask >> base & 1 ? base : ~0u;
    for (int left = abs(offset); base < 32; base += offset > 0 ? 1 : -1)
        if (mask >> base & 1 && --left == 0) return base;
    return ~0u;
}

KS_INLINE int __mulhi(int x, int y) { return (long long)x * y >> 32; }
KS_INLINE unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }
KS_INLINE long long __mul64hi(long long x, long long y) { return (__int128)x * y >> 64; }
KS_INLINE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
    return (unsigned __int128)x * y >> 64;
}
KS_INLINE int __mul24(int x, int y) { return (x << 8 >> 8) * (y << 8 >> 8); }
KS_INLINE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
KS_INLINE int __hadd(int x, int y) { return ((long long)x + y) >> 1; }
KS_INLINE int __rhadd(int x, int y) { return ((long long)x + y + 1) >> 1; }
KS_INLINE unsigned __uhadd(unsigned x, unsigned y) { return ((long long)x + y) >> 1; }
KS_INLINE unsigned __urhadd(unsigned x, unsigned y) { return ((long long)x + y + 1) >> 1; }
KS_INLINE unsigned __sad(int x, int y, unsigned z) { return (x > y ? x - y : y - x) + z; }
KS_INLINE unsigned __usad(unsigned x, unsigned y, unsigned z) {
    return (x > y ? x - y : y - x) + z;
}

namespace ks_cpu {
KS_INLINE unsigned long long join(unsigned low, unsigned high) {
    return (unsigned long long)high << 32 | low;
}
}  // namespace ks_cpu
KS_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
    return ks_cpu::join(low, high) << (by & 31) >> 32;
}
KS_INLINE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) {
    return ks_cpu::join(low, high) << min(by, 32u) >> 32;
}
KS_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
    return ks_cpu::join(low, high) >> (by & 31);
}
KS_INLINE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) {
    return ks_cpu::join(low, high) >> min(by, 32u);
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned result = 0;
    for (int at = 0; at < 4; at++)
        result |= (ks_cpu::join(low, high) >> 8 * (selector >> 4 * at & 7) & 255) << 8 * at;
    return result;
}
inline int __dp4a(int x, int y, int sum) {
    for (int at = 0; at < 32; at += 8) sum += (signed char)(x >> at) * (signed char)(y >> at);
    return sum;
}
inline unsigned __dp4a(unsigned x, unsigned y, unsigned sum) {
    for (int at = 0; at < 32; at += 8) sum += (x >> at & 255) * (y >> at & 255);
    return sum;
}
KS_INLINE int __dp2a_lo(int x, int y, int sum) {
    return sum + short(x) * (signed char)y + (x >> 16) * (signed char)(y >> 8);
}
KS_INLINE unsigned __dp2a_lo(unsigned x, unsigned y, unsigned sum) {
    return sum + (x & 0xffff) * (y & 255) + (x >> 16) * (y >> 8 & 255);
}
KS_INLINE int __dp2a_hi(int x, int y, int sum) { return __dp2a_lo(x, y >> 16, sum); }
KS_INLINE unsigned __dp2a_hi(unsigned x, unsigned y, unsigned sum) {
    return __dp2a_lo(x, y >> 16, sum);
}
#define KS_LANES(Sum, Two, Four)                                                            \
    KS_INLINE Sum __dp4a(Four x, Four y, Sum sum) {                                         \
        return sum + x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w;                         \
    }                                                                                       \
    KS_INLINE Sum __dp2a_lo(Two x, Four y, Sum sum) { return sum + x.x * y.x + x.y * y.y; } \
    KS_INLINE Sum __dp2a_hi(Two x, Four y, Sum sum) { return sum + x.x * y.z + x.y * y.w; }
KS_LANES(int, short2, char4)
KS_LANES(unsigned, ushort2, uchar4)
#undef KS_LANES

KS_INLINE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
KS_INLINE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
KS_INLINE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
KS_INLINE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
KS_INLINE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
KS_INLINE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
KS_INLINE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
KS_INLINE int __double2loint(double x) { return __double_as_longlong(x); }
KS_INLINE double __hiloint2double(int high, int low) {
    return __longlong_as_double(ks_cpu::join(low, high));
}

// A GPU multiplies by the reciprocal, which it flushes to zero if that is subnormal.
KS_INLINE float __fdividef(float x, float y) {
    return fabsf(y) > 0x1p126f ? x * copysignf(0, y) : x / y;
}
KS_INLINE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
KS_INLINE float __expf(float x) { return expf(x); }
KS_INLINE float __exp10f(float x) { return exp10f(x); }
KS_INLINE float __logf(float x) { return logf(x); }
KS_INLINE float __log2f(float x) { return log2f(x); }
KS_INLINE float __log10f(float x) { return log10f(x); }
KS_INLINE float __sinf(float x) { return sinf(x); }
KS_INLINE float __cosf(float x) { return cosf(x); }
KS_INLINE float __tanf(float x) { return tanf(x); }
KS_INLINE float __tanhf(float x) { return tanhf(x); }
KS_INLINE float __powf(float x, float y) { return exp2(y * log2(double(x))); }
KS_INLINE void __sincosf(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
