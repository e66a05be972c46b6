// The smallest (LARGEST is false) or largest element. A NaN beats every number, as in NumPy.

// Narrow types are compared at the width of a register.
typedef decltype(+T()) Wide;

// The value that every element beats or equals.
template <class Value = Wide> KS_DEVICE Value weakest() {
    if constexpr (Value(0.5) != 0) return LARGEST ? -INFINITY : INFINITY;
    else if constexpr (Value(-1) > 0) return LARGEST ? Value(0) : Value(-1);
    else return Value((1ull << (8 * sizeof(Value) - 1)) - !LARGEST);
}

template <class Value> KS_DEVICE bool beats(Value a, Value b) { return LARGEST ? a > b : a < b; }
template <class Value> KS_DEVICE Value stronger(Value a, Value b) { return beats(a, b) || a != a ? a : b; }

template <class Index> struct Found {
    Wide value;
    Index at;

    static KS_DEVICE Found nothing() { return {weakest(), Index(-1)}; }

    // Of equals, and of NaNs, the first wins.
    friend KS_DEVICE Found winner(Found a, Found b) {
        bool a_nan = a.value != a.value, b_nan = b.value != b.value;
        bool a_strong = a_nan | beats(a.value, b.value), b_strong = b_nan | beats(b.value, a.value);
        bool first = a_strong == b_strong ? a.at < b.at : a_strong;
        return {first ? a.value : b.value, first ? a.at : b.at};
    }
};
