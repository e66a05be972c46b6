// The steps of an expression for which C has no function, or another answer than NumPy.

namespace lazy {

template <class A, class B> constexpr bool IS_SAME = false;
template <class A> constexpr bool IS_SAME<A, A> = true;
template <class T> constexpr bool IS_FLOAT = IS_SAME<T, float> || IS_SAME<T, double>;
template <class T> constexpr bool IS_INTEGER = !IS_FLOAT<T> && !__is_class(T);

// Integers are computed unsigned, where overflow wraps.
template <class T>
using Wrapping =
    typename ks::Choose<IS_INTEGER<T>,
                        typename ks::Choose<sizeof(T) <= 4, unsigned, unsigned long long>::type,
                        T>::type;

template <class T> KS_DEVICE T add(T a, T b) { return Wrapping<T>(a) + Wrapping<T>(b); }
template <class T> KS_DEVICE T subtract(T a, T b) { return Wrapping<T>(a) - Wrapping<T>(b); }
template <class T> KS_DEVICE T multiply(T a, T b) { return Wrapping<T>(a) * Wrapping<T>(b); }
template <class T> KS_DEVICE T divide(T a, T b) { return a / b; }
template <class T> KS_DEVICE T negate(T a) { return -Wrapping<T>(a); }
template <class T> KS_DEVICE T square(T a) { return multiply(a, a); }

// The remainder that has the sign of `a`. The two divisors that can trap never reach the hardware.
template <class T> KS_DEVICE T truncated_remainder(T a, T b) {
    if constexpr (IS_FLOAT<T>)
        return fmod(a, b);
    else
        return b == 0 || (b < 0 && b == T(-1)) ? 0 : a % b;
}

template <class T> KS_DEVICE T remainder(T a, T b) {
    T rest = truncated_remainder(a, b);
    if constexpr (IS_FLOAT<T>) {
        if (rest == 0) return copysign(T(0), b);
    }
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class T> KS_DEVICE T floor_divide(T a, T b) {
    T rest = truncated_remainder(a, b);
    bool borrows = rest != 0 && (rest < 0) != (b < 0);
    if constexpr (IS_FLOAT<T>) {
        if (b == 0) return a / b;
        T quotient = (a - rest) / b - borrows, whole = floor(quotient);
        return quotient == 0 ? copysign(T(0), a / b) : whole + (quotient - whole > T(0.5));
    } else {
        return b == 0 ? 0 : b < 0 && b == T(-1) ? negate(a) : a / b - borrows;
    }
}

template <class T> KS_DEVICE T power(T base, T exponent) {
    if constexpr (IS_INTEGER<T>) {
        if (exponent < 0 && base != 1 && base != T(-1)) return 0;
        T result = 1;
        for (Wrapping<T> bits = exponent; bits; bits >>= 1, base = square(base))
            if (bits & 1) result = multiply(result, base);
        return result;
    } else {
        return pow(base, exponent);
    }
}

template <class T> KS_DEVICE T bit_and(T a, T b) { return a & b; }
template <class T> KS_DEVICE T bit_or(T a, T b) { return a | b; }
template <class T> KS_DEVICE T bit_xor(T a, T b) { return a ^ b; }
template <class T> KS_DEVICE T invert(T a) { return ~a; }
KS_DEVICE bool invert(bool a) { return !a; }

template <class T> KS_DEVICE bool shifts_out(T count) {
    return Wrapping<T>(count) >= 8 * sizeof(T);
}
template <class T> KS_DEVICE T shift_left(T a, T count) {
    return shifts_out(count) ? 0 : Wrapping<T>(a) << count;
}
template <class T> KS_DEVICE T shift_right(T a, T count) {
    return shifts_out(count) ? -T(a < 0) : a >> count;
}

// The operands have one type, except for a signed integer beside a 64-bit unsigned one.
template <class A, class B> KS_DEVICE bool less(A a, B b) {
    if constexpr (IS_SAME<A, B>)
        return a < b;
    else
        return a < 0 || (b >= 0 && (unsigned long long)a < (unsigned long long)b);
}
template <class A, class B> KS_DEVICE bool equal(A a, B b) {
    if constexpr (IS_SAME<A, B>)
        return a == b;
    else
        return !less(a, b) && !less(b, a);
}
template <class A, class B> KS_DEVICE bool less_equal(A a, B b) { return less(a, b) | equal(a, b); }
template <class A, class B> KS_DEVICE bool greater(A a, B b) { return less(b, a); }
template <class A, class B> KS_DEVICE bool greater_equal(A a, B b) { return less_equal(b, a); }
template <class A, class B> KS_DEVICE bool not_equal(A a, B b) { return !equal(a, b); }
template <class T> KS_DEVICE bool is_nonzero(T a) { return a != T(0); }

template <class T> KS_DEVICE T minimum(T a, T b) { return a < b || a != a ? a : b; }
template <class T> KS_DEVICE T maximum(T a, T b) { return a > b || a != a ? a : b; }
template <class T> KS_DEVICE T select(bool condition, T a, T b) { return condition ? a : b; }
template <class T> KS_DEVICE T sign(T a) { return a != a ? a : T((a > 0) - (a < 0)); }

template <class T> KS_DEVICE auto absolute(T a) {
    if constexpr (IS_INTEGER<T>)
        return a < 0 ? negate(a) : a;
    else if constexpr (IS_FLOAT<T>)
        return fabs(a);
    else
        return abs(a);
}

template <class T> KS_DEVICE T round_down(T a) {
    if constexpr (IS_FLOAT<T>)
        return floor(a);
    else
        return a;
}
template <class T> KS_DEVICE T round_up(T a) {
    if constexpr (IS_FLOAT<T>)
        return ceil(a);
    else
        return a;
}
template <class T> KS_DEVICE T round_inward(T a) {
    if constexpr (IS_FLOAT<T>)
        return trunc(a);
    else
        return a;
}
template <class T> KS_DEVICE T round_nearest(T a) {
    if constexpr (IS_FLOAT<T>)
        return rint(a);
    else
        return a;
}

template <class T> KS_DEVICE auto real_part(T a) {
    if constexpr (__is_class(T))
        return a.re;
    else
        return a;
}
template <class T> KS_DEVICE auto imaginary_part(T a) {
    if constexpr (__is_class(T))
        return a.im;
    else
        return T(0);
}
template <class T> KS_DEVICE T conjugate(T a) {
    if constexpr (__is_class(T))
        return conj(a);
    else
        return a;
}

// A float saturates, and a NaN gives 0, where C would leave the integer to the hardware.
template <class To, class From> KS_DEVICE To cast(From a) {
    if constexpr (IS_FLOAT<From> && IS_INTEGER<To>) {
        constexpr To LOWEST = To(-1) < 0 ? To(1ull << (8 * sizeof(To) - 1)) : 0, HIGHEST = ~LOWEST;
        return a != a ? 0 : a <= From(LOWEST) ? LOWEST : a >= From(HIGHEST) ? HIGHEST : To(a);
    } else {
        return To(a);
    }
}

}  // namespace lazy
