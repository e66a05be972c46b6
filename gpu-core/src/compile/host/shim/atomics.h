// Atomics, fences, and loads and stores with cache hints.

namespace ks_cpu {

template <class T> struct Word {};
template <> struct Word<unsigned short> { using Integer = unsigned short; using Number = Integer; };
template <> struct Word<int> { using Integer = int; using Number = Integer; };
template <> struct Word<unsigned> { using Integer = unsigned; using Number = Integer; };
template <> struct Word<long> { using Integer = long; using Number = Integer; };
template <> struct Word<unsigned long> { using Integer = unsigned long; using Number = Integer; };
template <> struct Word<long long> { using Integer = long long; using Number = Integer; };
template <> struct Word<unsigned long long> { using Integer = unsigned long long; using Number = Integer; };
template <> struct Word<float> { using Number = float; };
template <> struct Word<double> { using Number = double; };

// Replaces `*at` with `change(*at)` in one step, and returns the old value.
template <class T, class Change> static KS_INLINE T update(T* at, Change change) {
    T old, next;
    __atomic_load(at, &old, __ATOMIC_ACQUIRE);
    do next = change(old);
    while (!__atomic_compare_exchange(at, &old, &next, true, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
    return old;
}

template <class T> static KS_INLINE T add(T* at, T value) {
    return __atomic_fetch_add(at, value, __ATOMIC_ACQ_REL);
}
static KS_INLINE float add(float* at, float value) {
    return update(at, [=](float old) { return old + value; });
}
static KS_INLINE double add(double* at, double value) {
    return update(at, [=](double old) { return old + value; });
}

// Lets other threads run if `is_idle`, which says that an atomic served only to read.
template <class T> static KS_INLINE T polled(T old, bool is_idle) {
    if (is_idle) poll();
    return old;
}

template <class T> static KS_INLINE T exchange(T* at, T value) {
    T old;
    __atomic_exchange(at, &value, &old, __ATOMIC_ACQ_REL);
    return polled(old, old == value);
}

template <class T> static KS_INLINE T compare_and_swap(T* at, T expected, T value) {
    T old = expected;
    __atomic_compare_exchange_n(at, &old, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return polled(old, old != expected || old == value);
}

}  // namespace ks_cpu

#define KS_ATOMIC(name, Kind, ...)                                                              \
    template <class T> static KS_INLINE T name(T* at, typename ks_cpu::Word<T>::Kind value) {   \
        return __VA_ARGS__;                                                                     \
    }
KS_ATOMIC(atomicAdd, Number, ks_cpu::polled(ks_cpu::add(at, value), value == 0))
KS_ATOMIC(atomicSub, Integer, atomicAdd(at, T(0) - value))
KS_ATOMIC(atomicExch, Number, ks_cpu::exchange(at, value))
KS_ATOMIC(atomicAnd, Integer, ks_cpu::polled(__atomic_fetch_and(at, value, __ATOMIC_ACQ_REL), value == T(-1)))
KS_ATOMIC(atomicOr, Integer, ks_cpu::polled(__atomic_fetch_or(at, value, __ATOMIC_ACQ_REL), value == 0))
KS_ATOMIC(atomicXor, Integer, ks_cpu::polled(__atomic_fetch_xor(at, value, __ATOMIC_ACQ_REL), value == 0))
KS_ATOMIC(atomicMin, Integer, ks_cpu::update(at, [=](T old) { return value < old ? value : old; }))
KS_ATOMIC(atomicMax, Integer, ks_cpu::polled(ks_cpu::update(at, [=](T old) { return value > old ? value : old; }), value == 0))
KS_ATOMIC(atomicInc, Integer, ks_cpu::update(at, [=](T old) { return old >= value ? 0 : old + 1; }))
KS_ATOMIC(atomicDec, Integer, ks_cpu::update(at, [=](T old) { return old == 0 || old > value ? value : old - 1; }))
#undef KS_ATOMIC

template <class T>
static KS_INLINE T atomicCAS(T* at, typename ks_cpu::Word<T>::Integer expected, ks_cpu::Plain<T> value) {
    return ks_cpu::compare_and_swap(at, expected, value);
}

// Every scope is as wide as the widest.
#define KS_SCOPES(name)                                                                          \
    template <class T, class... V> static KS_INLINE T name##_block(T* at, V... values) {         \
        return name(at, values...);                                                              \
    }                                                                                            \
    template <class T, class... V> static KS_INLINE T name##_system(T* at, V... values) {        \
        return name(at, values...);                                                              \
    }
KS_SCOPES(atomicAdd) KS_SCOPES(atomicSub) KS_SCOPES(atomicExch) KS_SCOPES(atomicAnd)
KS_SCOPES(atomicOr) KS_SCOPES(atomicXor) KS_SCOPES(atomicMin) KS_SCOPES(atomicMax)
KS_SCOPES(atomicInc) KS_SCOPES(atomicDec) KS_SCOPES(atomicCAS)
#undef KS_SCOPES

static KS_INLINE void __threadfence() {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    ks_cpu::poll();
}
static KS_INLINE void __threadfence_system() { __threadfence(); }
static KS_INLINE void __threadfence_block() {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    ks_cpu::poll();
}

template <class T> static KS_INLINE T __ldg(const T* at) { return *at; }
template <class T> static KS_INLINE T __ldca(const T* at) { return *at; }
template <class T> static KS_INLINE T __ldcs(const T* at) { return *at; }
template <class T> static KS_INLINE T __ldlu(const T* at) { return *at; }
// These two bypass the first-level cache, so kernels use them to see other blocks' stores.
template <class T> static KS_INLINE T __ldcg(const T* at) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return *at;
}
template <class T> static KS_INLINE T __ldcv(const T* at) { return __ldcg(at); }

template <class T> static KS_INLINE void __stwb(T* at, ks_cpu::Plain<T> value) { *at = value; }
template <class T> static KS_INLINE void __stcs(T* at, ks_cpu::Plain<T> value) { *at = value; }
template <class T> static KS_INLINE void __stcg(T* at, ks_cpu::Plain<T> value) {
    *at = value;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}
template <class T> static KS_INLINE void __stwt(T* at, ks_cpu::Plain<T> value) { __stcg(at, value); }
