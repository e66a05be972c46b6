// Sums, products, quotients and functions, of integers and of floats.

namespace ks_cpu::ptx {

static KS_INLINE float fused(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
static KS_INLINE double fused(double a, double b, double c) { return __builtin_fma(a, b, c); }
static KS_INLINE float root(float a) { return __builtin_sqrtf(a); }
static KS_INLINE double root(double a) { return __builtin_sqrt(a); }

// A GPU subtracts by adding the complement, so its flag is set when there is no borrow.
template <class F> static KS_INLINE u64 sum(Thread& t, u64 a, u64 b, bool carry) {
    if constexpr (F::template has<_cc>)
        t.carry = (__uint128_t(a & ones(F::bits)) + (b & ones(F::bits)) + carry) >> F::bits;
    return a + b + carry;
}

KS_OPERATION(add, u64 a, u64 b) {
    if constexpr (is_real(F::type))
        return real<F>(KS_REAL(a + b), a, b);
    else if constexpr (F::template has<_sat>)
        return saturate(i64(int(a)) + int(b), 32, true);
    else if constexpr (F::template has<_cc>)
        return sum<F>(t, a, b, false);
    else
        return a + b;
}

KS_OPERATION(sub, u64 a, u64 b) {
    if constexpr (is_real(F::type))
        return real<F>(KS_REAL(a - b), a, b);
    else if constexpr (F::template has<_sat>)
        return saturate(i64(int(a)) - int(b), 32, true);
    else if constexpr (F::template has<_cc>)
        return sum<F>(t, a, ~b, true);
    else
        return a - b;
}

KS_OPERATION(addc, u64 a, u64 b) { return sum<F>(t, a, b, t.carry); }
KS_OPERATION(subc, u64 a, u64 b) { return sum<F>(t, a, ~b, t.carry); }

KS_OPERATION(mul, u64 a, u64 b) {
    if constexpr (is_real(F::type))
        return real<F>(KS_REAL(a * b), a, b);
    else if constexpr (F::template has<_hi>)
        return exact<F::type>(a) * exact<F::type>(b) >> F::bits;
    else if constexpr (F::template has<_wide>)
        return as<F::type>(a) * as<F::type>(b);
    else
        return a * b;
}

KS_OPERATION(fma, u64 a, u64 b, u64 c) {
    if constexpr (F::type == _f32 || F::type == _f64)
        return real<F>(KS_REAL(fused(a, b, c)), a, b, c);
    else
        return real<F>(KS_REAL(sum_to_round_again(a * b, c)), a, b, c);
}

KS_OPERATION(mad, u64 a, u64 b, u64 c) {
    if constexpr (is_real(F::type))
        return op_fma<F>(t, a, b, c);
    else
        return op_add<F>(t, op_mul<F>(t, a, b), c);
}

KS_OPERATION(madc, u64 a, u64 b, u64 c) { return op_addc<F>(t, op_mul<F>(t, a, b), c); }

KS_OPERATION(mul24, u64 a, u64 b) {
    return extend(a, 24, is_signed(F::type)) * extend(b, 24, is_signed(F::type)) >>
           (F::template has<_hi> ? 16 : 0);
}

KS_OPERATION(mad24, u64 a, u64 b, u64 c) { return op_add<F>(t, op_mul24<F>(t, a, b), c); }

KS_OPERATION(sad, u64 a, u64 b, u64 c) {
    return c + (exact<F::type>(a) < exact<F::type>(b) ? b - a : a - b);
}

// PTX leaves the quotient by 0 open, and a GPU sets every bit.
template <class F> static KS_INLINE Two divide(Thread& t, u64 a, u64 b) {
    a = as<F::type>(a), b = as<F::type>(b);
    if (b == 0 && IS_CHECKED) t.fail("division by zero: the divisor is 0");
    if (b == 0) return {~0ull, ~0ull};
    if constexpr (!is_signed(F::type))
        return {a / b, a % b};
    else
        return b == ~0ull ? Two{-a, 0} : Two{u64(i64(a) / i64(b)), u64(i64(a) % i64(b))};
}

KS_OPERATION(div, u64 a, u64 b) {
    if constexpr (!is_real(F::type)) return divide<F>(t, a, b).first;
    // This one multiplies by a reciprocal, which is 0 if it is subnormal.
    else if constexpr (F::template has<_approx>)
        return real<F>(KS_REAL(__builtin_fabsf(b) > 0x1p126f ? a * (1 / b * 0) : a / b), a, b);
    else
        return real<F>(KS_REAL(a / b), a, b);
}

KS_OPERATION(rem, u64 a, u64 b) { return divide<F>(t, a, b).second; }

// The approximate instructions are as exact as the C library.
KS_OPERATION(rcp, u64 a) { return real<F>(KS_REAL(1 / a), a); }
KS_OPERATION(sqrt, u64 a) { return real<F>(KS_REAL(root(a)), a); }
KS_OPERATION(rsqrt, u64 a) { return real<F>(KS_REAL(1 / __builtin_sqrt(a)), a); }
KS_OPERATION(sin, u64 a) { return real<F>(KS_REAL(__builtin_sinf(a)), a); }
KS_OPERATION(cos, u64 a) { return real<F>(KS_REAL(__builtin_cosf(a)), a); }
KS_OPERATION(lg2, u64 a) { return real<F>(KS_REAL(__builtin_log2f(a)), a); }
KS_OPERATION(ex2, u64 a) { return real<F>(KS_REAL(__builtin_exp2f(a)), a); }
KS_OPERATION(tanh, u64 a) { return real<F>(KS_REAL(__builtin_tanhf(a)), a); }

KS_OPERATION(abs, u64 a) {
    if constexpr (is_real(F::type))
        return real<F>(KS_REAL(__builtin_signbit(a) ? -a : a), a);
    else
        return i64(as<F::type>(a)) < 0 ? -a : a;
}

KS_OPERATION(neg, u64 a) {
    if constexpr (is_real(F::type))
        return real<F>(KS_REAL(-a), a);
    else
        return -a;
}

// A NaN yields to a number, and -0 is less than 0.
template <class F, bool IS_MAX, class T> static KS_INLINE T extreme(T a, T b) {
    const bool is_negative = !__builtin_signbit(a) != !__builtin_signbit(b);
    if constexpr (F::template has<_abs>) a = __builtin_fabs(a), b = __builtin_fabs(b);
    if (F::template has<_NaN> && (a != a || b != b)) return a + b;
    const bool is_less = a < b || (a == b && __builtin_signbit(a));
    const T chosen = a != a ? b : b != b ? a : is_less == IS_MAX ? b : a;
    return F::template has<_xorsign> && is_negative ? -chosen : chosen;
}

KS_OPERATION(min, u64 a, u64 b) {
    if constexpr (is_real(F::type))
        return real<F>(KS_REAL(extreme<F, false>(a, b)), a, b);
    else if constexpr (is_signed(F::type))
        return i64(as<F::type>(a)) < i64(as<F::type>(b)) ? a : b;
    else
        return as<F::type>(a) < as<F::type>(b) ? a : b;
}

KS_OPERATION(max, u64 a, u64 b) {
    if constexpr (is_real(F::type))
        return real<F>(KS_REAL(extreme<F, true>(a, b)), a, b);
    else
        return a ^ b ^ op_min<F>(t, a, b);
}

KS_OPERATION(copysign, u64 a, u64 b) { return (a & ~ones(F::bits - 1)) | (b & ones(F::bits - 1)); }

KS_OPERATION(dp4a, u64 a, u64 b, u64 c) {
    for (int at = 0; at < 32; at += 8)
        c += extend(a >> at, 8, is_signed(F::type)) * extend(b >> at, 8, is_signed(F::second));
    return c;
}

KS_OPERATION(dp2a, u64 a, u64 b, u64 c) {
    b >>= F::template has<_hi> ? 16 : 0;
    for (int at = 0; at < 2; at++)
        c += extend(a >> 16 * at, 16, is_signed(F::type)) *
             extend(b >> 8 * at, 8, is_signed(F::second));
    return c;
}

}  // namespace ks_cpu::ptx
