// The folds that a `rowwise!` snippet can name. A rule has a `State`, into which each element's
// term is converted, an `identity`, a `combine`, and the `Total` that the snippet gets.

namespace ks {

// 16-bit floats are folded as `float`.
template <class T, bool = __is_class(T) && sizeof(T) == 2, class = float> struct Widened {
    typedef T type;
};
template <class T> struct Widened<T, true, decltype(float(*(T*)0))> {
    typedef float type;
};

template <class Term, class Pass, class... Parameters>
__device__ typename Widened<Term>::type term_of(Term (Pass::*)(Parameters...) const);

// The type that the pass hands to the next fold.
template <class Pass> using TermOf = decltype(term_of(&Pass::ks_term));

// What the three standard folds need to know of a type.
template <class T> struct Foldable {
    typedef T Sum;
    typedef T LongSum;
};
template <class T> struct FoldableFloat {
    typedef T Sum;
    typedef double LongSum;
    static KS_DEVICE T highest() { return T(bit_cast<float>(0x7f800000)); }
    static KS_DEVICE T lowest() { return -highest(); }
};
// Integers are added in 64 bits, as NumPy adds them.
template <class T> struct FoldableInteger {
    static constexpr bool IS_SIGNED = T(-1) < T(0);
    typedef typename Choose<IS_SIGNED || sizeof(T) < 4, long long, unsigned long long>::type Sum;
    typedef Sum LongSum;
    static KS_DEVICE T highest() { return T(~0ull >> (64 - 8 * sizeof(T) + IS_SIGNED)); }
    static KS_DEVICE T lowest() { return IS_SIGNED ? T(-1 - highest()) : T(0); }
};
template <> struct Foldable<float> : FoldableFloat<float> {};
template <> struct Foldable<double> : FoldableFloat<double> {};
template <> struct Foldable<bool> : FoldableInteger<bool> {};
template <> struct Foldable<char> : FoldableInteger<char> {};
template <> struct Foldable<signed char> : FoldableInteger<signed char> {};
template <> struct Foldable<unsigned char> : FoldableInteger<unsigned char> {};
template <> struct Foldable<short> : FoldableInteger<short> {};
template <> struct Foldable<unsigned short> : FoldableInteger<unsigned short> {};
template <> struct Foldable<int> : FoldableInteger<int> {};
template <> struct Foldable<unsigned> : FoldableInteger<unsigned> {};
template <> struct Foldable<long> : FoldableInteger<long> {};
template <> struct Foldable<unsigned long> : FoldableInteger<unsigned long> {};
template <> struct Foldable<long long> : FoldableInteger<long long> {};
template <> struct Foldable<unsigned long long> : FoldableInteger<unsigned long long> {};

// A thread that adds up a whole row by itself needs more digits than one of many does.
template <class T, bool IS_ALONE> struct RowSum {
    typedef typename Foldable<T>::Sum Total;
    typedef typename Choose<IS_ALONE, typename Foldable<T>::LongSum, Total>::type State;
    static KS_DEVICE State identity() { return State(); }
    static KS_DEVICE State combine(State a, State b) { return a + b; }
};

// NaN wins, as in NumPy.
template <class T, bool IS_MAX> struct RowExtreme {
    typedef T Total;
    typedef T State;
    static KS_DEVICE T identity() {
        return IS_MAX ? Foldable<T>::lowest() : Foldable<T>::highest();
    }
    template <class U> static KS_DEVICE U combine(U a, U b) {
        return (IS_MAX ? a > b : a < b) || a != a ? a : b;
    }
#if !defined(KERNELSMITH_CPU) && __CUDA_ARCH__ >= 800
    static KS_DEVICE float combine(float a, float b) {
        float extreme;
        if constexpr (IS_MAX)
            asm("max.NaN.f32 %0, %1, %2;" : "=f"(extreme) : "f"(a), "f"(b));
        else
            asm("min.NaN.f32 %0, %1, %2;" : "=f"(extreme) : "f"(a), "f"(b));
        return extreme;
    }
#endif
};

// Picks a `#[per_row]` result from those that the row's elements leave.
template <class T> struct AnyButZero {
    typedef Words<T> State;
    static KS_DEVICE State identity() { return State(); }
    static KS_DEVICE State combine(const State& a, const State& b) {
        State picked;
        if constexpr (State::COUNT == 1) {
            // The compiler knows that a maximum with the same value again changes nothing.
            picked.words[0] = a.words[0] > b.words[0] ? a.words[0] : b.words[0];
        } else {
            unsigned bits = 0;
            KS_UNROLL
            for (int word = 0; word < State::COUNT; ++word) bits |= a.words[word];
            KS_UNROLL
            for (int word = 0; word < State::COUNT; ++word)
                picked.words[word] = bits ? a.words[word] : b.words[word];
        }
        return picked;
    }
};

// Stands where a fold was, once its total is known.
template <class Rule> struct KnownTotal {
    typename Rule::Total total;

    template <class Term> KS_DEVICE typename Rule::Total operator()(const Term&) const {
        return total;
    }
};

}  // namespace ks
