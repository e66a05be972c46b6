// libcu++'s atomics. Each is a relaxed one between the fences that its order asks for.
#pragma once

namespace cuda {

enum thread_scope {
    thread_scope_system,
    thread_scope_device,
    thread_scope_block,
    thread_scope_thread
};

namespace std {
enum memory_order {
    memory_order_relaxed,
    memory_order_consume,
    memory_order_acquire,
    memory_order_release,
    memory_order_acq_rel,
    memory_order_seq_cst,
};
}  // namespace std

using std::memory_order, std::memory_order_relaxed, std::memory_order_consume,
    std::memory_order_acquire, std::memory_order_release, std::memory_order_acq_rel,
    std::memory_order_seq_cst;

// Does those parts of `fencing` that the order asks for.
static KS_INLINE void ks_fence(memory_order order, thread_scope scope, unsigned fencing) {
    if (order < memory_order_release) fencing &= ~ks_cpu::RELEASES;
    if (order == memory_order_relaxed || order == memory_order_release)
        fencing &= ~ks_cpu::ACQUIRES;
    if (fencing && scope != thread_scope_thread)
        ks_cpu::fence(scope != thread_scope_block, fencing);
}

static KS_INLINE void atomic_thread_fence(memory_order order,
                                          thread_scope scope = thread_scope_system) {
    ks_fence(order, scope, ks_cpu::ACQUIRES | ks_cpu::RELEASES);
}

}  // namespace cuda

namespace ks_cpu {

template <class T> struct Step {
    using Type = T;
};
template <class T> struct Step<T*> {
    using Type = ptrdiff_t;
};

// The operations on the `T` that `Holder::place` points to.
template <class T, cuda::thread_scope scope, class Holder> class Atomic {
    using Order = cuda::memory_order;
    using Amount = typename Step<T>::Type;
    static constexpr Order STRICT = cuda::memory_order_seq_cst;

    static KS_INLINE bool is_same(const T& a, const T& b) {
        return __builtin_memcmp(&a, &b, sizeof(T)) == 0;
    }

    template <Access access, class Change> KS_INLINE T apply(Order order, Change change) const {
        cuda::ks_fence(order, scope, RELEASES);
        Narrow<scope >= cuda::thread_scope_block> narrow;
        T old = update<access>(static_cast<const Holder*>(this)->place(), change);
        cuda::ks_fence(order, scope, ACQUIRES);
        return polled(old, access == Access::AtomicExchange || is_same(old, change(old)));
    }

public:
    using value_type = T;
    static constexpr bool is_always_lock_free = true;
    bool is_lock_free() const { return true; }

    KS_INLINE T load(Order order = STRICT) const {
        if (order == STRICT) order_with_earlier_writes();
        return apply<Access::AtomicAccumulate>(order == STRICT ? cuda::memory_order_acquire : order,
                                               [](T old) { return old; });
    }
    KS_INLINE T exchange(T value, Order order = STRICT) const {
        return apply<Access::AtomicExchange>(order, [=](T) { return value; });
    }
    KS_INLINE void store(T value, Order order = STRICT) const { exchange(value, order); }
    KS_INLINE operator T() const { return load(); }
    KS_INLINE T operator=(T value) const { return store(value), value; }

    KS_INLINE bool compare_exchange_strong(T& expected, T value, Order order = STRICT,
                                           Order = STRICT) const {
        const T wanted = expected;
        const T old = apply<Access::AtomicSwap>(
            order, [=](T old) { return is_same(old, wanted) ? value : old; });
        if (is_same(old, wanted)) return true;
        return expected = old, false;
    }
    KS_INLINE bool compare_exchange_weak(T& expected, T value, Order order = STRICT,
                                         Order = STRICT) const {
        return compare_exchange_strong(expected, value, order);
    }

#define KS_FETCH(name, access, next)                                         \
    KS_INLINE T fetch_##name(Amount value, Order order = STRICT) const {     \
        return apply<Access::access>(order, [=](T old) { return T(next); }); \
    }
#define KS_FETCH_AND_ASSIGN(name, access, sign) \
    KS_FETCH(name, access, old sign value)      \
    KS_INLINE T operator sign## = (Amount value) const { return fetch_##name(value) sign value; }
    KS_FETCH_AND_ASSIGN(add, AtomicAccumulate, +)
    KS_FETCH_AND_ASSIGN(sub, AtomicAccumulate, -)
    KS_FETCH_AND_ASSIGN(xor, AtomicAccumulate, ^)
    KS_FETCH_AND_ASSIGN(and, AtomicBound, &)
    KS_FETCH_AND_ASSIGN(or, AtomicBound, |)
    KS_FETCH(min, AtomicBound, value < old ? value : old)
    KS_FETCH(max, AtomicBound, value > old ? value : old)
#undef KS_FETCH_AND_ASSIGN
#undef KS_FETCH

    KS_INLINE T operator++() const { return *this += 1; }
    KS_INLINE T operator--() const { return *this -= 1; }
    KS_INLINE T operator++(int) const { return fetch_add(1); }
    KS_INLINE T operator--(int) const { return fetch_sub(1); }

    KS_INLINE void wait(T old, Order order = STRICT) const {
        while (is_same(load(order), old)) {
        }
    }
    void notify_one() const {}
    void notify_all() const {}

private:
    // To the checker a fence would publish the thread's writes, which a load does not.
    static KS_INLINE void order_with_earlier_writes() {
#ifndef KERNELSMITH_CHECKED
        cuda::atomic_thread_fence(STRICT, scope);
#endif
    }
};

}  // namespace ks_cpu

namespace cuda {

template <class T, thread_scope scope = thread_scope_system>
struct atomic_ref : ks_cpu::Atomic<T, scope, atomic_ref<T, scope>> {
    static constexpr size_t required_alignment = sizeof(T);
    KS_INLINE explicit atomic_ref(T& target) : target(&target) {}
    atomic_ref(const atomic_ref&) = default;
    using ks_cpu::Atomic<T, scope, atomic_ref>::operator=;
    KS_INLINE T* place() const { return target; }

private:
    T* const target;
};

template <class T, thread_scope scope = thread_scope_system>
struct atomic : ks_cpu::Atomic<T, scope, atomic<T, scope>> {
    atomic() = default;
    KS_INLINE constexpr atomic(T value) : value(value) {}
    atomic(const atomic&) = delete;
    atomic& operator=(const atomic&) = delete;
    KS_INLINE T operator=(T next) { return this->store(next), next; }
    KS_INLINE T* place() const { return &value; }

private:
    alignas(sizeof(T)) mutable T value;
};

namespace std {
template <class T> using atomic = cuda::atomic<T>;
template <class T> using atomic_ref = cuda::atomic_ref<T>;
using cuda::atomic_thread_fence;
}  // namespace std

}  // namespace cuda
