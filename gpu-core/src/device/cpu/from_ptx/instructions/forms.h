// An instruction's modifiers, as a type. Each operand and each result is 64 bits, of which an
// instruction heeds those of its type.

namespace ks_cpu::ptx {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using i64 = long long;
using size_t = __SIZE_TYPE__;

// clang-format off
enum Name {
    _none,
    _pred, _b1, _u2, _u4, _b8, _u8, _b16, _u16, _b32, _u32, _b64, _u64,
    _s2, _s4, _s8, _s16, _s32, _s64,
    _e4m3, _e5m2, _f16, _bf16, _tf32, _f32, _f64,
    _e4m3x2, _e5m2x2, _f16x2, _bf16x2,

    _rn, _rz, _rm, _rp, _rna, _rni, _rzi, _rmi, _rpi,
    _eq, _ne, _lt, _le, _gt, _ge, _lo, _ls, _hi, _hs, _equ, _neu, _ltu, _leu, _gtu, _geu, _num, _nan,
    _ftz, _sat, _satfinite, _relu, _approx, _full, _wide, _cc, _NaN, _xorsign, _abs, _pack,
    _shiftamt, _clamp, _wrap, _l, _r, _f4e, _b4e, _rc8, _ecl, _ecr, _rc16,
    _finite, _infinite, _number, _notanumber, _normal, _subnormal,
    _and, _or, _xor, _add, _min, _max, _inc, _dec, _exch, _cas,
    _global, _shared, _const, _local, _param, _to, _v2, _v4, _cg, _cv, _wt, _1d, _2d, _3d,
    _volatile, _relaxed, _acquire, _release, _acq_rel, _sc, _cta, _gpu, _sys, _gl,
    _all, _any, _uni, _ballot, _up, _down, _bfly, _idx, _warp, _arrive, _red, _popc, _m8n8, _trans,
    _async, _mbarrier, _noinc, _init, _inval, _arrive_drop, _noComplete, _test_wait, _try_wait,
    _parity, _pending_count,
};

constexpr u8 BITS[] = {0, 1, 1, 2, 4, 8, 8, 16, 16, 32, 32, 64, 64, 2, 4, 8, 16, 32, 64,
                       8, 8, 16, 16, 32, 32, 64, 16, 16, 32, 32};
// clang-format on

constexpr bool is_signed(Name type) { return type >= _s2 && type <= _s64; }
constexpr bool is_real(Name type) { return type >= _e4m3; }
constexpr bool is_pair(Name type) { return type >= _e4m3x2; }
// The type of each half of a pair.
constexpr Name single(Name type) { return is_pair(type) ? Name(type - _e4m3x2 + _e4m3) : type; }

template <Name... names> struct Form {
    // The modifier in a range that has `skipped` before it, or `_none`.
    static constexpr Name among(Name first, Name last, int skipped = 0) {
        const Name all[] = {_none, names...};
        for (Name name : all)
            if (name >= first && name <= last && skipped-- == 0) return name;
        return _none;
    }

    template <Name... any> static constexpr bool has = (among(any, any) || ...);
    static constexpr Name type = among(_pred, _bf16x2), second = among(_pred, _bf16x2, 1),
                          third = among(_pred, _bf16x2, 2);
    static constexpr Name rounding = among(_rn, _rpi) ? among(_rn, _rpi) : _rn;
    static constexpr unsigned bits = BITS[type], width = has<_v4> ? 4 : has<_v2> ? 2 : 1;
};

struct Two {
    u64 first, second;
};

static KS_INLINE constexpr u64 ones(unsigned bits) {
    return bits < 64 ? (1ull << bits) - 1 : ~0ull;
}

// The low bits of `value`, with their sign or with zeros above them.
static KS_INLINE u64 extend(u64 value, unsigned bits, bool has_sign) {
    return has_sign ? i64(value << (64 - bits)) >> (64 - bits) : value & ones(bits);
}

template <Name type> static KS_INLINE u64 as(u64 value) {
    if constexpr (type == _s32)
        return int(value);
    else if constexpr (BITS[type] == 64)
        return value;
    else if constexpr (BITS[type] == 32)
        return u32(value);
    else
        return extend(value, BITS[type], is_signed(type));
}

// The nearest value that an integer of this size has.
static KS_INLINE u64 saturate(__int128 value, unsigned bits, bool has_sign) {
    const __int128 most = ones(bits - has_sign), least = has_sign ? -most - 1 : 0;
    return value < least ? least : value > most ? most : value;
}

template <Name type> static KS_INLINE __int128 exact(u64 value) {
    return is_signed(type) ? __int128(i64(as<type>(value))) : __int128(as<type>(value));
}

#define KS_OPERATION(name, ...) \
    template <class F> static KS_INLINE u64 op_##name(Thread& t, ##__VA_ARGS__)

}  // namespace ks_cpu::ptx
