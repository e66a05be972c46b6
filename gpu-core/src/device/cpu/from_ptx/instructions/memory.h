// Addresses, loads, stores, atomics, fences and textures.

namespace ks_cpu::ptx {

KS_OPERATION(cvta, u64 address) {
    if constexpr (!F::template has<_shared>)
        return address;
    else
        return F::template has<_to> ? u32(address - t.window) : t.window + u32(address);
}

KS_OPERATION(isspacep, u64 at) {
    if constexpr (F::template has<_shared>)
        return t.is_shared(at);
    else if constexpr (F::template has<_const>)
        return is_constant(at);
    else if constexpr (F::template has<_global>)
        return !t.is_shared(at) && !t.is_local(at) && !is_constant(at);
    else
        return t.is_local(at);
}

static KS_INLINE void count(Thread& t, const void* at, unsigned bytes, Traffic traffic) {
    if constexpr (IS_PROFILED)
        if (t.joined_bytes != 0 && !is_constant(u64(at)))
            t.events().count_traffic(t.instruction, at, t.joined_bytes < 0 ? bytes : t.joined_bytes,
                                     t.is_shared(u64(at)), traffic);
}

// Comes before each access.
static KS_INLINE void report(Thread& t, const void* at, unsigned bytes, Access access) {
    if constexpr (IS_CHECKED) t.events().access(at, bytes, bytes, access);
    count(t, at, bytes, access >= Access::Write ? Traffic::Store : Traffic::Load);
}

template <class F> static KS_INLINE void fence(Thread& t, unsigned fencing) {
    if constexpr (IS_CHECKED)
        t.events().fence(F::template has<_cta> ? BLOCK_SCOPE : DEVICE_SCOPE, fencing);
    else if constexpr (F::template has<_cta>)
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
    else
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

template <class F> static KS_INLINE void op_fence(Thread& t) {
    fence<F>(t, F::template has<_acquire>   ? ACQUIRES
                : F::template has<_release> ? RELEASES
                                            : ACQUIRES | RELEASES);
    t.poll();
}

// Spans a strong access, and gives it the order and the scope that its modifiers ask for.
template <class F> struct Ordered {
    Thread& t;

    KS_INLINE Ordered(Thread& t) : t(t) {
        if constexpr (F::template has<_release, _acq_rel>) fence<F>(t, RELEASES);
        if constexpr (IS_CHECKED && F::template has<_cta>) t.events().narrow(true);
    }
    KS_INLINE ~Ordered() {
        if constexpr (IS_CHECKED && F::template has<_cta>) t.events().narrow(false);
        if constexpr (F::template has<_acquire, _acq_rel>) fence<F>(t, ACQUIRES);
    }
};

// clang-format off
template <unsigned bytes> struct Sized { typedef u64 Type __attribute__((vector_size(bytes), aligned(1))); };
template <> struct Sized<1> { using Type = u8; };
template <> struct Sized<2> { using Type = u16; };
template <> struct Sized<4> { using Type = u32; };
template <> struct Sized<8> { using Type = u64; };
// clang-format on

// All that one access moves. The processor moves it at once too.
template <class F> using Moved = typename Sized<F::bits / 8 * F::width>::Type;

template <class F> static KS_INLINE u64 item(Moved<F> all, unsigned at) {
    if constexpr (sizeof all <= 8)
        return as<F::type>(u64(all) >> at * F::bits % 64);
    else
        return as<F::type>(all[at * F::bits / 64] >> at * F::bits % 64);
}

// Loads and stores that pass by the first cache are used as volatile ones are.
template <class F> constexpr bool IS_VOLATILE = F::template has<_volatile, _cg, _cv, _wt>;
template <class F> constexpr bool IS_ATOMIC = F::template has<_relaxed, _acquire, _release>;

// Code from before Volta counts on a warp's lanes keeping in step at volatile accesses of shared memory.
template <class F> static KS_INLINE void keep_in_step(Thread& t, const void* at) {
    if constexpr (!IS_CHECKED && F::template has<_volatile> && !F::template has<_global, _local>)
        if (t.is_shared(u64(at))) t.yield();
}

template <class F> static KS_INLINE Moved<F> op_ld(Thread& t, u64 address) {
    const char* at = t.find<F>(address);
    if constexpr (IS_VOLATILE<F> || IS_ATOMIC<F>) {
        keep_in_step<F>(t, at);
        t.poll();
        Ordered<F> ordered(t);
        report(t, at, sizeof(Moved<F>), IS_ATOMIC<F> ? Access::AtomicRead : Access::VolatileRead);
        if constexpr (IS_CHECKED && IS_ATOMIC<F>)
            t.events().update(at, at, sizeof(Moved<F>), Access::AtomicAccumulate);
        return *reinterpret_cast<const volatile Moved<F>*>(at);
    } else {
        if constexpr (!F::template has<_param>) report(t, at, sizeof(Moved<F>), Access::Read);
        return *reinterpret_cast<const Moved<F>*>(at);
    }
}

template <class F>
static KS_INLINE void op_st(Thread& t, u64 address, u64 a, u64 b = 0, u64 c = 0, u64 d = 0) {
    constexpr unsigned bits = F::bits;
    constexpr u64 mask = ones(bits);
    Moved<F> all;
    if constexpr (F::width == 1)
        all = a;
    else if constexpr (sizeof all <= 8)
        all = (a & mask) | (b & mask) << bits |
              (F::width == 4 ? (c & mask) << 2 * bits % 64 | d << 3 * bits % 64 : 0);
    else if constexpr (bits == 32)
        all = Moved<F>{u32(a) | b << 32, u32(c) | d << 32};
    else if constexpr (F::width == 2)
        all = Moved<F>{a, b};
    else
        all = Moved<F>{a, b, c, d};

    char* at = t.find<F>(address);
    if constexpr (IS_VOLATILE<F> || IS_ATOMIC<F>) {
        keep_in_step<F>(t, at);
        Ordered<F> ordered(t);
        if constexpr (IS_CHECKED && IS_ATOMIC<F>)
            t.events().update(at, &all, sizeof all, Access::AtomicExchange),
                count(t, at, sizeof all, Traffic::Store);
        else
            report(t, at, sizeof all, Access::VolatileWrite);
        *reinterpret_cast<volatile Moved<F>*>(at) = all;
    } else {
        if constexpr (!F::template has<_param>) report(t, at, sizeof all, Access::Write);
        *reinterpret_cast<Moved<F>*>(at) = all;
    }
}

// Replaces the word at `at` with `change` of it in one step, and returns the old one.
template <class T, class Change>
static KS_INLINE T update(Thread& t, T* at, Access access, Change change) {
    if constexpr (IS_CHECKED) {
        t.events().access(at, sizeof(T), sizeof(T),
                          access == Access::AtomicExchange ? Access::AtomicPeek
                                                           : Access::AtomicRead);
        count(t, at, sizeof(T), Traffic::Atomic);
        const T old = *at, next = change(old);
        t.events().update(at, &next, sizeof(T), access);
        return *at = next, old;
    } else {
        T old = __atomic_load_n(at, __ATOMIC_ACQUIRE), next;
        do next = change(old);
        while (next != old && !__atomic_compare_exchange_n(at, &old, next, true, __ATOMIC_ACQ_REL,
                                                           __ATOMIC_ACQUIRE));
        if (next == old) t.poll();
        return old;
    }
}

KS_OPERATION(atom, u64 address, u64 b, u64 c = 0) {
    using Own = Form<F::type>;
    constexpr Name how = F::among(_and, _cas);
    constexpr Access access = how == _exch                             ? Access::AtomicExchange
                              : how == _cas                            ? Access::AtomicSwap
                              : F::template has<_and, _or, _min, _max> ? Access::AtomicBound
                                                                       : Access::AtomicAccumulate;
    Moved<Own>* at = reinterpret_cast<Moved<Own>*>(t.find<F>(address));
    Ordered<F> ordered(t);
    return update(t, at, access, [&](u64 old) -> u64 {
        // Global memory adds an f32 with no subnormals.
        if constexpr (F::type == _f32)
            return how == _exch           ? b
                   : t.is_shared(u64(at)) ? op_add<Own>(t, old, b)
                                          : op_add<Form<_ftz, _f32>>(t, old, b);
        else if constexpr (how == _add)
            return op_add<Own>(t, old, b);
        else if constexpr (how == _min)
            return op_min<Own>(t, old, b);
        else if constexpr (how == _max)
            return op_max<Own>(t, old, b);
        else if constexpr (how == _inc)
            return old >= u32(b) ? 0 : old + 1;
        else if constexpr (how == _dec)
            return old == 0 || old > u32(b) ? b : old - 1;
        else if constexpr (how == _cas)
            return old == as<F::type>(b) ? c : old;
        else
            return how == _and ? old & b : how == _or ? old | b : how == _xor ? old ^ b : b;
    });
}

template <class F>
static Texture::Texel op_tex(Thread& t, u64 handle, u64 x, u64 y = 0, u64 z = 0) {
    constexpr int RANK = F::among(_1d, _3d) - _1d + 1;
    const Texture& texture = *reinterpret_cast<const Texture*>(handle);
    if (const char* mistake = texture.mistake(RANK, 1, F::type == _f32)) t.fail(mistake);
    auto coordinate = [](u64 bits) { return F::second == _f32 ? f32(bits) : int(bits) + 0.5f; };
    const float coordinates[] = {coordinate(x), coordinate(y), coordinate(z)};
    return texture.sample<RANK>(coordinates);
}

}  // namespace ks_cpu::ptx
