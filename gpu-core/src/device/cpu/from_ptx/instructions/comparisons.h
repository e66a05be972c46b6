// Comparisons, tests and choices.

namespace ks_cpu::ptx {

template <Name how, class T> static KS_INLINE bool holds(T a, T b) {
    if constexpr (how == _eq)
        return a == b;
    else if constexpr (how == _ne)
        return a < b || a > b;
    else if constexpr (how == _lt || how == _lo)
        return a < b;
    else if constexpr (how == _le || how == _ls)
        return a <= b;
    else if constexpr (how == _gt || how == _hi)
        return a > b;
    else if constexpr (how == _ge || how == _hs)
        return a >= b;
    else if constexpr (how == _num)
        return a == a && b == b;
    else if constexpr (how == _nan)
        return a != a || b != b;
    else
        return a != a || b != b || holds<Name(how - _equ + _eq)>(a, b);
}

template <class F, Name type> static KS_INLINE bool compare(u64 a, u64 b) {
    constexpr Name how = F::among(_eq, _nan);
    if constexpr (type == _f32)
        return holds<how>(f32(flushed<F, type>(a)), f32(flushed<F, type>(b)));
    else if constexpr (is_real(type))
        return holds<how>(decode(type, flushed<F, type>(a)), decode(type, flushed<F, type>(b)));
    else if constexpr (is_signed(type))
        return holds<how>(i64(as<type>(a)), i64(as<type>(b)));
    else
        return holds<how>(as<type>(a), as<type>(b));
}

template <class F> static KS_INLINE bool combined(bool a, bool b) {
    return F::template has<_and>   ? a && b
           : F::template has<_or>  ? a || b
           : F::template has<_xor> ? a != b
                                   : a;
}

// The second result is the opposite of the first, or for a pair, that of the upper halves.
template <class F, Name type = F::type>
static KS_INLINE Two op_setp(Thread&, u64 a, u64 b, bool c = false) {
    const bool first = compare<F, single(type)>(a, b);
    if constexpr (is_pair(type))
        return {combined<F>(first, c), combined<F>(compare<F, single(type)>(a >> 16, b >> 16), c)};
    else
        return {combined<F>(first, c), combined<F>(!first, c)};
}

KS_OPERATION(set, u64 a, u64 b, bool c = false) {
    const Two both = op_setp<F, F::second>(t, a, b, c);
    constexpr Name type = single(F::type);
    constexpr u64 truth = type == _f32         ? 0x3f800000
                          : type == _f16       ? 0x3c00
                          : type == _bf16      ? 0x3f80
                          : is_pair(F::second) ? 0xffff
                                               : ~0ull;
    return both.first * truth | (is_pair(F::second) ? both.second * truth << 16 : 0);
}

KS_OPERATION(selp, u64 a, u64 b, bool c) { return c ? a : b; }

KS_OPERATION(slct, u64 a, u64 b, u64 c) {
    return (F::second == _f32 ? f32(flushed<F, _f32>(c)) >= 0 : int(c) >= 0) ? a : b;
}

KS_OPERATION(testp, u64 a) {
    constexpr Format format = format_of(F::type);
    const u64 size = a & (format.sign() - 1);
    const bool is_subnormal = size && size <= ones(format.fraction_bits);
    switch (F::among(_finite, _subnormal)) {
    case _finite:
        return size < format.infinity();
    case _infinite:
        return size == format.infinity();
    case _number:
        return size <= format.infinity();
    case _notanumber:
        return size > format.infinity();
    case _normal:
        return size < format.infinity() && !is_subnormal;
    default:
        return is_subnormal;
    }
}

}  // namespace ks_cpu::ptx
