// `cvt`, between any two types.

namespace ks_cpu::ptx {

// Only an f32 is flushed.
template <class F, Name type> static KS_INLINE u64 flushed_single(u64 bits) {
    if constexpr (type == _f32) return flushed<F, type>(bits);
    return bits;
}

template <class F, Name type> static KS_INLINE double source_value(u64 bits) {
    if constexpr (type == _f32)
        return f32(flushed<F, type>(bits));
    else
        return decode(type, bits);
}

template <class F, Name to> static KS_INLINE u64 to_real(double x) {
    constexpr bool is_whole = F::rounding >= _rni;
    x = clamped<F>(is_whole ? to_whole(x, F::rounding) : x);
    if constexpr (to == _f32 && (is_whole || F::rounding == _rn))
        return flushed<F, to>(bits_of(float(x)));
    else
        return flushed_single<F, to>(
            encode(to, x, is_whole ? _rn : F::rounding, F::template has<_satfinite>));
}

template <class F, Name to, Name from> static KS_INLINE u64 integer_to_real(u64 a) {
    if constexpr (BITS[from] < 64) {
        return to_real<F, to>(i64(as<from>(a)));
    } else if constexpr (to == _f64) {
        RoundingScope<HARDWARE_ROUNDING<F>> scope;
        return bits_of(
            clamped<F>(pinned(is_signed(from) ? double(pinned(i64(a))) : double(pinned(a)))));
    } else {
        const u64 high = a & ~ones(32);
        return to_real<F, to>(
            sum_to_round_again(is_signed(from) ? double(i64(high)) : double(high), u32(a)));
    }
}

template <class F, Name to, Name from> static KS_INLINE u64 real_to_integer(u64 a) {
    const double x = to_whole(source_value<F, from>(a), F::rounding);
    constexpr u64 most = ones(BITS[to] - is_signed(to));
    constexpr double end = 2.0 * (most / 2 + 1);
    if (x != x) return from == _f64 || BITS[to] == 64 ? as<to>(1ull << (BITS[to] - 1)) : 0;
    if (x >= end) return most;
    if constexpr (is_signed(to))
        return x < -end ? ~most : i64(x);
    else
        return x < 0 ? 0 : u64(x);
}

// Of two sources, the first goes to the upper half.
KS_OPERATION(cvt, u64 a, u64 b = 0, u64 c = 0) {
    constexpr Name to = single(F::type), from = single(F::second);
    if constexpr (F::template has<_pack>) {
        auto part = [](int value) {
            return saturate(value, BITS[to], is_signed(to)) & ones(BITS[to]);
        };
        return (c << BITS[to] | part(a)) << BITS[to] | part(b);
    } else if constexpr (is_pair(F::type)) {
        if constexpr (is_pair(F::second)) b = a, a >>= BITS[from];
        return to_real<F, to>(source_value<F, from>(a)) << BITS[to] |
               to_real<F, to>(source_value<F, from>(b));
    } else if constexpr (is_real(from)) {
        if constexpr (to == _f16)  // An H100 ignores `.ftz` here.
            return to_real<F, to>(source_value<Form<from>, from>(a));
        else if constexpr (is_real(to))
            return to_real<F, to>(source_value<F, from>(a));
        else
            return real_to_integer<F, to, from>(a);
    } else if constexpr (is_real(to)) {
        return integer_to_real<F, to, from>(a);
    } else if constexpr (F::template has<_sat>) {
        return saturate(exact<from>(a), BITS[to], is_signed(to));
    } else {
        return as<to>(as<from>(a));
    }
}

}  // namespace ks_cpu::ptx
