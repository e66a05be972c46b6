// The toolkit's functions of one `__half`, for the library's 16-bit floats. `overloads.rs` keeps the
// entries that a source calls.

namespace ks {
template <class... A> struct FirstNarrow {};
template <class A, class... Rest> struct FirstNarrow<A, Rest...> : FirstNarrow<Rest...> {};
template <class Format, class... Rest> struct FirstNarrow<Narrow<Format>, Rest...> {
    typedef Narrow<Format> type;
};
}  // namespace ks

// Each argument is rounded to `Half`, and the last operand computes with them as floats.
#define KS_HALF(name, Result, parameters, ...)                               \
    template <class... A, class Half = typename ks::FirstNarrow<A...>::type> \
    KS_DEVICE Result name(A... given) {                                      \
        return [] parameters { return __VA_ARGS__; }(float(Half(given))...); \
    }
#define KS_UNARY(name, ...) KS_HALF(name, Half, (float a), __VA_ARGS__)
#define KS_BINARY(name, ...) KS_HALF(name, Half, (float a, float b), __VA_ARGS__)
#define KS_TEST(name, ...) KS_HALF(name, bool, (float a, float b), __VA_ARGS__)

KS_BINARY(__hadd, a + b)
KS_BINARY(__hsub, a - b)
KS_BINARY(__hmul, a* b)
KS_BINARY(__hdiv, a / b)
KS_BINARY(__hmin, fminf(a, b))
KS_BINARY(__hmax, fmaxf(a, b))
KS_HALF(__hfma, Half, (double a, double b, double c), fma(a, b, c))
KS_UNARY(__hneg, -a)
KS_UNARY(__habs, fabsf(a))
KS_UNARY(hrcp, 1 / a)
KS_UNARY(hsqrt, sqrtf(a))
KS_UNARY(hrsqrt, rsqrtf(a))
KS_UNARY(hexp, expf(a))
KS_UNARY(hexp2, exp2f(a))
KS_UNARY(hexp10, exp10f(a))
KS_UNARY(hlog, logf(a))
KS_UNARY(hlog2, log2f(a))
KS_UNARY(hlog10, log10f(a))
KS_UNARY(hsin, sinf(a))
KS_UNARY(hcos, cosf(a))
KS_UNARY(htanh, tanhf(a))
KS_UNARY(hfloor, floorf(a))
KS_UNARY(hceil, ceilf(a))
KS_UNARY(htrunc, truncf(a))
KS_UNARY(hrint, rintf(a))
KS_TEST(__heq, a == b)
KS_TEST(__hne, a<b || a> b)
KS_TEST(__hlt, a < b)
KS_TEST(__hle, a <= b)
KS_TEST(__hgt, a > b)
KS_TEST(__hge, a >= b)
KS_HALF(__hisnan, bool, (float a), a != a)

#undef KS_HALF
#undef KS_UNARY
#undef KS_BINARY
#undef KS_TEST
