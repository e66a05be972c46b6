// The smallest (LARGEST is false) or largest element. A NaN beats every number, as in NumPy.

// Narrow types are compared at the width of a register.
typedef decltype(+T()) Wide;

// The value that every element beats or equals.
template <class Value = Wide> KS_DEVICE Value weakest() {
    if constexpr (Value(0.5) != 0)
        return LARGEST ? -INFINITY : INFINITY;
    else if constexpr (Value(-1) > 0)
        return LARGEST ? Value(0) : Value(-1);
    else
        return Value((1ull << (8 * sizeof(Value) - 1)) - !LARGEST);
}

template <class Value> KS_DEVICE Value stronger(Value a, Value b) {
    return (LARGEST ? a > b : a < b) || a != a ? a : b;
}

// An integer that is larger for a stronger value, and the same for both zeros and for all NaNs.
template <class Value> KS_DEVICE auto strength(Value x) {
    if constexpr (Value(0.5) == 0) {
        return LARGEST ? x : ~x;
    } else {
        typedef typename ks::Choose<sizeof(Value) == 4, int, long long>::type Bits;
        constexpr Bits MOST = Bits(~0ull >> (65 - 8 * sizeof(Bits)));
        Bits bits = ks::bit_cast<Bits>(LARGEST ? x + Value(0) : Value(0) - x);
#ifndef KERNELSMITH_CPU
        // A GPU's single-precision addition turns every NaN into MOST.
        if (sizeof(Value) == 8)
#endif
            if (x != x) bits = MOST;
        return Bits(bits ^ (bits >> (8 * sizeof(Bits) - 1) & MOST));
    }
}

template <class Index> struct Found {
    decltype(strength(Wide())) rank;
    Index at;

    static KS_DEVICE Found of(Wide x, long long at) { return {strength(x), Index(at)}; }

    // Of equals, the first wins.
    friend KS_DEVICE Found winner(Found a, Found b) {
        bool first = (a.rank > b.rank) | ((a.rank == b.rank) & (a.at < b.at));
        return {first ? a.rank : b.rank, first ? a.at : b.at};
    }
};
