// Atomics, fences, and loads and stores with cache hints.

namespace ks_cpu {

template <class T> struct Word {};
template <> struct Word<unsigned short> {
    using Integer = unsigned short;
    using Number = Integer;
};
template <> struct Word<int> {
    using Integer = int;
    using Number = Integer;
};
template <> struct Word<unsigned> {
    using Integer = unsigned;
    using Number = Integer;
};
template <> struct Word<long> {
    using Integer = long;
    using Number = Integer;
};
template <> struct Word<unsigned long> {
    using Integer = unsigned long;
    using Number = Integer;
};
template <> struct Word<long long> {
    using Integer = long long;
    using Number = Integer;
};
template <> struct Word<unsigned long long> {
    using Integer = unsigned long long;
    using Number = Integer;
};
template <> struct Word<float> {
    using Number = float;
};
template <> struct Word<double> {
    using Number = double;
};

// Lets other threads run if `is_idle`, which says that an atomic served only to read.
template <class T> static KS_INLINE T polled(T old, bool is_idle) {
    if (is_idle) poll();
    return old;
}

}  // namespace ks_cpu

#define KS_ATOMIC(name, Kind, access, next, is_idle)                                          \
    template <class T> static KS_INLINE T name(T* at, typename ks_cpu::Word<T>::Kind value) { \
        T old = ks_cpu::update<ks_cpu::Access::access>(at, [=](T old) { return next; });      \
        return ks_cpu::polled(old, is_idle);                                                  \
    }
KS_ATOMIC(atomicExch, Number, AtomicExchange, value, old == value)
KS_ATOMIC(atomicAnd, Integer, AtomicBound, old& value, value == T(-1))
KS_ATOMIC(atomicOr, Integer, AtomicBound, old | value, (old | value) == old)
KS_ATOMIC(atomicXor, Integer, AtomicAccumulate, old ^ value, value == 0)
KS_ATOMIC(atomicMin, Integer, AtomicBound, value < old ? value : old, false)
KS_ATOMIC(atomicMax, Integer, AtomicBound, value > old ? value : old, value == 0)
KS_ATOMIC(atomicInc, Integer, AtomicAccumulate, old >= value ? 0 : old + 1, false)
KS_ATOMIC(atomicDec, Integer, AtomicAccumulate, old == 0 || old > value ? value : old - 1, false)
#undef KS_ATOMIC

template <class T> static KS_INLINE T atomicAdd(T* at, typename ks_cpu::Word<T>::Number value) {
    // Adding 0.0 is common in sums, and no way to wait.
    return ks_cpu::polled(ks_cpu::add(at, value), T(0.5) == 0 && value == 0);
}

// Each part is added atomically, though not all at once.
template <class = void> static float2 atomicAdd(float2* at, float2 value) {
    return {atomicAdd(&at->x, value.x), atomicAdd(&at->y, value.y)};
}
template <class = void> static float4 atomicAdd(float4* at, float4 value) {
    return {atomicAdd(&at->x, value.x), atomicAdd(&at->y, value.y), atomicAdd(&at->z, value.z),
            atomicAdd(&at->w, value.w)};
}

template <class T> static KS_INLINE T atomicSub(T* at, typename ks_cpu::Word<T>::Integer value) {
    return atomicAdd(at, T(0) - value);
}

template <class T>
static KS_INLINE T atomicCAS(T* at, typename ks_cpu::Word<T>::Integer expected,
                             ks_cpu::Plain<T> value) {
    T old = ks_cpu::update<ks_cpu::Access::AtomicSwap>(
        at, [=](T old) { return old == expected ? value : old; });
    return ks_cpu::polled(old, old != expected || old == value);
}

// Only the checker tells the scopes apart.
#define KS_SCOPE(name, scope, is_narrow)                                                     \
    template <class T, class... V>                                                           \
    static KS_INLINE auto name##scope(T* at, V... values) -> decltype(name(at, values...)) { \
        ks_cpu::Narrow<is_narrow> narrow;                                                    \
        return name(at, values...);                                                          \
    }
#define KS_SCOPES(name)          \
    KS_SCOPE(name, _block, true) \
    KS_SCOPE(name, _system, false)
KS_SCOPES(atomicAdd)
KS_SCOPES(atomicSub)
KS_SCOPES(atomicExch)
KS_SCOPES(atomicAnd)
KS_SCOPES(atomicOr)
KS_SCOPES(atomicXor)
KS_SCOPES(atomicMin)
KS_SCOPES(atomicMax)
KS_SCOPES(atomicInc)
KS_SCOPES(atomicDec)
KS_SCOPES(atomicCAS)
#undef KS_SCOPES
#undef KS_SCOPE

static KS_INLINE void __threadfence() { ks_cpu::fence(true); }
static KS_INLINE void __threadfence_system() { ks_cpu::fence(true); }
static KS_INLINE void __threadfence_block() { ks_cpu::fence(false); }

template <class T> static KS_INLINE T __ldg(const T* at) { return *at; }
template <class T> static KS_INLINE T __ldca(const T* at) { return *at; }
template <class T> static KS_INLINE T __ldcs(const T* at) { return *at; }
template <class T> static KS_INLINE T __ldlu(const T* at) { return *at; }
template <class T> static KS_INLINE void __stwb(T* at, ks_cpu::Plain<T> value) { *at = value; }
template <class T> static KS_INLINE void __stcs(T* at, ks_cpu::Plain<T> value) { *at = value; }

// These bypass the first-level cache, so kernels use them as they do volatile accesses.
template <class T> static KS_INLINE T __ldcg(const T* at) { return ks_cpu::load(at); }
template <class T> static KS_INLINE T __ldcv(const T* at) { return ks_cpu::load(at); }
template <class T> static KS_INLINE void __stcg(T* at, ks_cpu::Plain<T> value) {
    ks_cpu::store(at, value);
}
template <class T> static KS_INLINE void __stwt(T* at, ks_cpu::Plain<T> value) {
    ks_cpu::store(at, value);
}
