// The overloads of built-ins that the CPU's shim has and NVRTC lacks. Each is a candidate only for
// arguments that NVRTC's own refuse. `overloads.rs` keeps the entries that a source calls.

#ifndef KERNELSMITH_CPU
namespace ks::overloads {

typedef unsigned long long Bits;

template <bool, class T> struct When {};
template <class T> struct When<true, T> {
    typedef T type;
};
template <class T> using Plain = typename When<true, T>::type;

// The type in which a maths function works on arguments of mixed or integer types.
__device__ float as_real(float);
__device__ double as_real(double), as_real(int), as_real(unsigned), as_real(long),
    as_real(unsigned long), as_real(long long), as_real(Bits);

template <class T> constexpr bool IS_WORD = false;
template <> constexpr bool IS_WORD<unsigned short> = true;
template <> constexpr bool IS_WORD<int> = true;
template <> constexpr bool IS_WORD<unsigned> = true;
template <> constexpr bool IS_WORD<long> = true;
template <> constexpr bool IS_WORD<unsigned long> = true;
template <> constexpr bool IS_WORD<long long> = true;
template <> constexpr bool IS_WORD<Bits> = true;
template <class T> constexpr bool IS_DOUBLE = false;
template <> constexpr bool IS_DOUBLE<double> = true;

// The widest unsigned integer that `bytes` is a multiple of.
template <int bytes>
using Unsigned = typename Choose<bytes % 8 == 0, Bits,
                                 typename Choose<bytes % 4 == 0, unsigned,
                                                 typename Choose<bytes % 2 == 0, unsigned short,
                                                                 unsigned char>::type>::type>::type;

// A value as the integers that its alignment allows it to travel in.
template <class T> struct Pieces {
    typedef Unsigned<alignof(T)> Piece;
    static constexpr int COUNT = sizeof(T) / sizeof(Piece);
    Piece pieces[COUNT];
};

// The integer that has `T`'s range and the built-in atomics.
template <class T>
using Ordered = typename Choose<(T(-1) > 0), Unsigned<sizeof(T)>,
                                typename Choose<sizeof(T) == 8, long long, int>::type>::type;
template <class T> using Word = Unsigned<sizeof(T)>;

// Replaces `*at` with `change(*at)` in one step, and returns the old value.
template <class T, class Swap, class Change> KS_DEVICE T update(T* at, Swap swap, Change change) {
    for (Word<T> seen = 0;;) {
        const Word<T> old = seen;
        seen = swap((Word<T>*)at, old, Word<T>(change(T(old))));
        if (seen == old) return T(old);
    }
}

}  // namespace ks::overloads

// `Lacks_name<A...>` is a type if no built-in `name` takes such arguments.
#define KS_LACKS(name)                                                                             \
    namespace ks::overloads {                                                                      \
    template <class... A>                                                                          \
    __device__ auto try_##name(int, A... given)                                                    \
        -> decltype(::name(given...), When<false, void>());                                        \
    template <class... A> __device__ When<true, void> try_##name(long, A...);                      \
    template <class... A> using Lacks_##name = typename decltype(try_##name(0, *(A*)0 ...))::type; \
    }

#define KS_PROMOTING(name)                                                          \
    KS_LACKS(name)                                                                  \
    template <class... A, class = ks::overloads::Lacks_##name<A...>,                \
              class Real = decltype((ks::overloads::as_real(*(A*)0) + ...))>        \
    KS_DEVICE auto name(A... given) -> decltype(::name(((void)given, Real())...)) { \
        return ::name(Real(given)...);                                              \
    }

#define KS_LOAD(name)                                                               \
    KS_LACKS(name)                                                                  \
    template <class T, class = ks::overloads::Lacks_##name<const T*>>               \
    KS_DEVICE T name(const T* at) {                                                 \
        ks::overloads::Pieces<T> value;                                             \
        for (int k = 0; k < value.COUNT; ++k)                                       \
            value.pieces[k] = name((const typename decltype(value)::Piece*)at + k); \
        return ks::bit_cast<T>(value);                                              \
    }

#define KS_STORE(name)                                                       \
    KS_LACKS(name)                                                           \
    template <class T, class = ks::overloads::Lacks_##name<T*, T>>           \
    KS_DEVICE void name(T* at, ks::overloads::Plain<T> given) {              \
        auto value = ks::bit_cast<ks::overloads::Pieces<T>>(given);          \
        for (int k = 0; k < value.COUNT; ++k)                                \
            name((typename decltype(value)::Piece*)at + k, value.pieces[k]); \
    }

#define KS_SHUFFLE(name, Lane)                                                   \
    KS_LACKS(name)                                                               \
    template <class T, class = ks::overloads::Lacks_##name<unsigned, T, Lane>>   \
    KS_DEVICE T name(unsigned mask, T given, Lane lane, int width = 32) {        \
        auto value = ks::bit_cast<ks::overloads::Pieces<T>>(given);              \
        for (auto& piece : value.pieces) piece = name(mask, piece, lane, width); \
        return ks::bit_cast<T>(value);                                           \
    }

#define KS_ATOMIC(name, is_allowed)                                   \
    KS_LACKS(name)                                                    \
    template <class T, class = ks::overloads::Lacks_##name<T*, T>>    \
    KS_DEVICE typename ks::overloads::When<is_allowed, T>::type name( \
        T* at, ks::overloads::Plain<T> value)

// An atomic that no instruction does. `old` becomes `next`.
#define KS_BY_SWAPS(scope, next) \
    ks::overloads::update(       \
        at, [](auto... all) { return atomicCAS##scope(all...); }, [=](T old) { return next; })
#define KS_LOOPING(name, scope, next)                 \
    KS_ATOMIC(name##scope, ks::overloads::IS_WORD<T>) \
    {                                                 \
        return KS_BY_SWAPS(scope, next);              \
    }

// An atomic that the built-in `native` does on the type `As<T>`, unless that has 16 bits.
#define KS_CASTING(name, scope, native, As, operand, next)                                  \
    KS_ATOMIC(name##scope, ks::overloads::IS_WORD<T>)                                       \
    {                                                                                       \
        if constexpr (sizeof(T) == 2)                                                       \
            return KS_BY_SWAPS(scope, next);                                                \
        else                                                                                \
            return native##scope((ks::overloads::As<T>*)at, ks::overloads::As<T>(operand)); \
    }

#define KS_EXCHANGE(name, scope)                                                       \
    KS_ATOMIC(name##scope, ks::overloads::IS_WORD<T> || ks::overloads::IS_DOUBLE<T>)   \
    {                                                                                  \
        typedef ks::overloads::Word<T> Word;                                           \
        if constexpr (sizeof(T) == 2)                                                  \
            return KS_BY_SWAPS(scope, value);                                          \
        else                                                                           \
            return ks::bit_cast<T>(name##scope((Word*)at, ks::bit_cast<Word>(value))); \
    }

#define KS_SWAP(name, scope)                                                                      \
    KS_LACKS(name##scope)                                                                         \
    template <class T, class = ks::overloads::Lacks_##name##scope<T*, T, T>>                      \
    KS_DEVICE typename ks::overloads::When<ks::overloads::IS_WORD<T> && (sizeof(T) > 2), T>::type \
    name##scope(T* at, ks::overloads::Plain<T> expected, ks::overloads::Plain<T> value) {         \
        typedef ks::overloads::Word<T> Word;                                                      \
        return name##scope((Word*)at, Word(expected), Word(value));                               \
    }

// The scope of the device covers a block's.
#define KS_WIDENED(name, scope)                                                          \
    KS_LACKS(name##scope)                                                                \
    template <class T, class... V, class = ks::overloads::Lacks_##name##scope<T*, V...>> \
    KS_DEVICE auto name##scope(T* at, V... values) -> decltype(name(at, values...)) {    \
        return name(at, values...);                                                      \
    }

#if __CUDA_ARCH__ >= 600
#define KS_SCOPES(name, DEFINE, ...) \
    DEFINE(name, , ##__VA_ARGS__) DEFINE(name, _system, ##__VA_ARGS__) KS_WIDENED(name, _block)
#define KS_OF_DOUBLES(name)
#else
#define KS_SCOPES(name, DEFINE, ...) DEFINE(name, , ##__VA_ARGS__)
// Maxwell has no instruction that adds doubles atomically.
#define KS_OF_DOUBLES(name)                                                       \
    template <class = void> KS_DEVICE double name(double* at, double value) {     \
        using ks::overloads::Bits;                                                \
        auto swap = [](auto... all) { return atomicCAS(all...); };                \
        auto add = [=](Bits old) {                                                \
            return ks::bit_cast<Bits>(ks::bit_cast<double>(old) + value);         \
        };                                                                        \
        return ks::bit_cast<double>(ks::overloads::update((Bits*)at, swap, add)); \
    }
#endif

KS_PROMOTING(sin)
KS_PROMOTING(cos)
KS_PROMOTING(tan)
KS_PROMOTING(asin)
KS_PROMOTING(acos)
KS_PROMOTING(atan)
KS_PROMOTING(sinh)
KS_PROMOTING(cosh)
KS_PROMOTING(tanh)
KS_PROMOTING(asinh)
KS_PROMOTING(acosh)
KS_PROMOTING(atanh)
KS_PROMOTING(exp)
KS_PROMOTING(exp2)
KS_PROMOTING(expm1)
KS_PROMOTING(log)
KS_PROMOTING(log2)
KS_PROMOTING(log10)
KS_PROMOTING(log1p)
KS_PROMOTING(logb)
KS_PROMOTING(sqrt)
KS_PROMOTING(cbrt)
KS_PROMOTING(fabs)
KS_PROMOTING(floor)
KS_PROMOTING(ceil)
KS_PROMOTING(trunc)
KS_PROMOTING(round)
KS_PROMOTING(rint)
KS_PROMOTING(nearbyint)
KS_PROMOTING(erf)
KS_PROMOTING(erfc)
KS_PROMOTING(tgamma)
KS_PROMOTING(lgamma)
KS_PROMOTING(ilogb)
KS_PROMOTING(lrint)
KS_PROMOTING(lround)
KS_PROMOTING(llrint)
KS_PROMOTING(llround)
KS_PROMOTING(isnan)
KS_PROMOTING(isinf)
KS_PROMOTING(isfinite)
KS_PROMOTING(signbit)
KS_PROMOTING(pow)
KS_PROMOTING(atan2)
KS_PROMOTING(hypot)
KS_PROMOTING(fmod)
KS_PROMOTING(remainder)
KS_PROMOTING(copysign)
KS_PROMOTING(nextafter)
KS_PROMOTING(fdim)
KS_PROMOTING(fmin)
KS_PROMOTING(fmax)
KS_PROMOTING(j0)
KS_PROMOTING(j1)
KS_PROMOTING(y0)
KS_PROMOTING(y1)
KS_LOAD(__ldg)
KS_LOAD(__ldca)
KS_LOAD(__ldcs)
KS_LOAD(__ldlu)
KS_LOAD(__ldcg)
KS_LOAD(__ldcv)
KS_STORE(__stwb)
KS_STORE(__stcs)
KS_STORE(__stcg)
KS_STORE(__stwt)
KS_SHUFFLE(__shfl_sync, int)
KS_SHUFFLE(__shfl_xor_sync, int)
KS_SHUFFLE(__shfl_up_sync, unsigned)
KS_SHUFFLE(__shfl_down_sync, unsigned)
KS_OF_DOUBLES(atomicAdd)
KS_SCOPES(atomicAdd, KS_CASTING, atomicAdd, Word, value, old + value)
KS_SCOPES(atomicSub, KS_CASTING, atomicAdd, Word, 0ull - value, old - value)
KS_SCOPES(atomicAnd, KS_CASTING, atomicAnd, Word, value, value& old)
KS_SCOPES(atomicOr, KS_CASTING, atomicOr, Word, value, value | old)
KS_SCOPES(atomicXor, KS_CASTING, atomicXor, Word, value, value ^ old)
KS_SCOPES(atomicMin, KS_CASTING, atomicMin, Ordered, value, value < old ? value : old)
KS_SCOPES(atomicMax, KS_CASTING, atomicMax, Ordered, value, value > old ? value : old)
KS_SCOPES(atomicInc, KS_LOOPING, old >= value ? 0 : old + 1)
KS_SCOPES(atomicDec, KS_LOOPING, old == 0 || old > value ? value : old - 1)
KS_SCOPES(atomicExch, KS_EXCHANGE)
KS_SCOPES(atomicCAS, KS_SWAP)

#undef KS_LACKS
#undef KS_PROMOTING
#undef KS_LOAD
#undef KS_STORE
#undef KS_SHUFFLE
#undef KS_ATOMIC
#undef KS_BY_SWAPS
#undef KS_LOOPING
#undef KS_CASTING
#undef KS_EXCHANGE
#undef KS_SWAP
#undef KS_WIDENED
#undef KS_SCOPES
#undef KS_OF_DOUBLES
#endif
