// Logic, shifts, and the moving and counting of bits.

namespace ks_cpu::ptx {

KS_OPERATION(and, u64 a, u64 b) { return a & b; }
KS_OPERATION(or, u64 a, u64 b) { return as<F::type>(a | b); }
KS_OPERATION(xor, u64 a, u64 b) { return as<F::type>(a ^ b); }
KS_OPERATION(not, u64 a) { return as<F::type>(~a); }
KS_OPERATION(cnot, u64 a) { return !as<F::type>(a); }

KS_OPERATION(lop3, u64 a, u64 b, u64 c, u64 table) {
    auto choose = [](u64 by, u64 set, u64 clear) { return (by & set) | (~by & clear); };
    auto by_c = [&](int row) { return choose(c, -(table >> (row + 1) & 1), -(table >> row & 1)); };
    return choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)));
}

KS_OPERATION(shl, u64 a, u32 count) { return count < F::bits ? a << count : 0; }

KS_OPERATION(shr, u64 a, u32 count) {
    if constexpr (is_signed(F::type))
        return i64(as<F::type>(a)) >> (count < 63 ? count : 63);
    else
        return count < F::bits ? as<F::type>(a) >> count : 0;
}

template <class F> static KS_INLINE u32 amount(u32 count) {
    return F::template has<_wrap> ? count % 32 : count < 32 ? count : 32;
}

KS_OPERATION(shf, u32 low, u64 high, u32 count) {
    return (high << 32 | low) >> (F::template has<_l> ? 32 - amount<F>(count) : amount<F>(count));
}

KS_OPERATION(szext, u64 a, u32 bits) {
    return amount<F>(bits) ? extend(a, amount<F>(bits), is_signed(F::type)) : 0;
}
KS_OPERATION(bmsk, u32 position, u32 bits) { return ones(amount<F>(bits)) << amount<F>(position); }

KS_OPERATION(popc, u64 a) { return __builtin_popcountll(as<F::type>(a)); }
KS_OPERATION(clz, u64 a) {
    return as<F::type>(a) ? __builtin_clzll(as<F::type>(a)) - (64 - F::bits) : F::bits;
}

KS_OPERATION(bfind, u64 a) {
    a = as<F::type>(a);
    if (is_signed(F::type) && i64(a) < 0) a = ~a;
    if (!a) return ~0u;
    return F::template has<_shiftamt> ? __builtin_clzll(a) - (64 - F::bits)
                                      : 63 - __builtin_clzll(a);
}

KS_OPERATION(brev, u64 a) {
    a = (a & 0x5555555555555555) << 1 | (a >> 1 & 0x5555555555555555);
    a = (a & 0x3333333333333333) << 2 | (a >> 2 & 0x3333333333333333);
    a = (a & 0x0f0f0f0f0f0f0f0f) << 4 | (a >> 4 & 0x0f0f0f0f0f0f0f0f);
    return __builtin_bswap64(a) >> (64 - F::bits);
}

KS_OPERATION(bfe, u64 a, u8 position, u8 length) {
    if (!length) return 0;
    return extend(op_shr<F>(t, a, position), length < 64 ? length : 64, is_signed(F::type));
}

KS_OPERATION(bfi, u64 field, u64 into, u8 position, u8 length) {
    if (position >= F::bits) return into;
    const u64 mask = ones(length) << position;
    return (into & ~mask) | (field << position & mask);
}

// The position of the `offset`th set bit from `base` on, downwards if that is negative.
KS_OPERATION(fns, u32 mask, u32 base, int offset) {
    if (offset == 0) return base < 32 && mask >> base & 1 ? base : ~0u;
    u32 left = offset < 0 ? -offset : offset;
    for (u32 at = base; at < 32; at += offset < 0 ? -1 : 1)
        if (mask >> at & 1 && --left == 0) return at;
    return ~0u;
}

KS_OPERATION(prmt, u32 low, u64 high, u32 selector) {
    constexpr Name mode = F::among(_f4e, _rc16);
    constexpr u16 SELECTORS[6][4] = {
        {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
        {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
        {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
    if constexpr (mode != _none) selector = SELECTORS[mode - _f4e][selector % 4];
    auto byte = [=](unsigned at) __attribute__((always_inline)) {
        const u32 choice = selector >> 4 * at, value = u8((high << 32 | low) >> choice % 8 * 8);
        return (choice & 8 ? value / 128 * 255 : value) << 8 * at;
    };
    return byte(0) | byte(1) | byte(2) | byte(3);
}

}  // namespace ks_cpu::ptx
