// The video instructions, on whole operands, their halves and their bytes.

namespace ks_cpu::ptx {

template <class F, unsigned bits, class Work>
static KS_INLINE u64 video(Work work, u64 a, u64 b, u64 c) {
    // A comparison has no type for its result.
    constexpr Name of_a = F::third ? F::second : F::type, of_b = F::third ? F::third : F::second;
    u64 result = F::template has<_add> ? c : 0;
    for (unsigned at = 0; at < 32; at += bits) {
        i64 part = work(i64(extend(a >> at, bits, is_signed(of_a))),
                        i64(extend(b >> at, bits, is_signed(of_b))));
        if constexpr (F::template has<_sat>) part = saturate(part, bits, is_signed(F::type));
        if constexpr (F::template has<_min, _max>)
            return (part < i64(as<F::type>(c))) == F::template has<_min> ? part : c;
        result += F::template has<_add> ? part : (part & ones(bits)) << at;
    }
    return result;
}

#define KS_VIDEO(name, bits, ...)                                                        \
    KS_OPERATION(name, u64 a, u64 b, u64 c = 0) {                                        \
        return video<F, bits>([](i64 a, i64 b) -> i64 { return __VA_ARGS__; }, a, b, c); \
    }
#define KS_VIDEOS(name, ...)        \
    KS_VIDEO(name, 32, __VA_ARGS__) \
    KS_VIDEO(name##2, 16, __VA_ARGS__) KS_VIDEO(name##4, 8, __VA_ARGS__)
KS_VIDEOS(vadd, a + b)
KS_VIDEOS(vsub, a - b)
KS_VIDEOS(vavrg, (a + b + (a + b >= 0)) >> 1)
KS_VIDEOS(vabsdiff, a < b ? b - a : a - b)
KS_VIDEOS(vmin, a < b ? a : b)
KS_VIDEOS(vmax, a < b ? b : a)
KS_VIDEOS(vset, holds<F::among(_eq, _ge)>(a, b))
KS_VIDEO(vshl, 32, a << amount<F>(b))
KS_VIDEO(vshr, 32, a >> amount<F>(b))

}  // namespace ks_cpu::ptx
