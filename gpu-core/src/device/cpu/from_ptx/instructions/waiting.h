// What threads wait for: warp operations, barriers, asynchronous copies and barriers in memory.

namespace ks_cpu::ptx {

// `limits` holds the last lane of a segment, and above it the mask of the lanes' segment.
template <class F> static KS_INLINE Two op_shfl(Thread& t, u32 value, u32 b, u32 limits, u32 mask) {
    const int lane = t.lane(), amount = b % 32, segment = limits >> 8 & 31;
    const int first = lane & segment, limit = first | (limits & 31 & ~segment);
    const int source = F::template has<_up>     ? lane - amount
                       : F::template has<_down> ? lane + amount
                       : F::template has<_bfly> ? lane ^ amount
                                                : first | (amount & ~segment);
    const bool exists = F::template has<_up> ? source >= limit : source <= limit;
    u32 result = value;
    t.across_warp(F::template has<_up, _down> ? WarpOperation::Shift : WarpOperation::Shuffle, mask,
                  exists ? source : lane, &value, &result, 4);
    return {result, exists};
}

KS_OPERATION(vote, bool predicate, u32 mask) {
    const WarpRequest vote = t.across_warp(WarpOperation::Ballot, mask, predicate);
    const bool all = vote.result == vote.lanes;
    return F::template has<_ballot> ? vote.result
           : F::template has<_all>  ? all
           : F::template has<_any>  ? vote.result != 0
                                    : all || !vote.result;
}

template <class F> static KS_INLINE Two op_match(Thread& t, u64 value, u32 mask) {
    const WarpRequest match = t.across_warp(WarpOperation::Match, mask, as<F::type>(value));
    const bool all = match.result == match.lanes;
    return {F::template has<_any> ? match.result : all ? mask : 0, all};
}

KS_OPERATION(redux, u32 value, u32 mask) {
    using W = WarpOperation;
    constexpr W OPERATIONS[2][6] = {{W::And, W::Or, W::Xor, W::Add, W::UnsignedMin, W::UnsignedMax},
                                    {W::And, W::Or, W::Xor, W::Add, W::SignedMin, W::SignedMax}};
    return t.across_warp(OPERATIONS[is_signed(F::type)][F::among(_and, _max) - _and], mask, value)
        .result;
}

KS_OPERATION(activemask) {
    return IS_PROFILED ? t.lanes : t.waiting()->active_lanes(t.block, t.rank, t.site);
}

// With no count, it is for the whole block.
KS_OPERATION(bar, bool predicate, u32 number, u32 count = 0) {
    predicate ^= F::template has<_and>;
    const unsigned agreeing = count
                                  ? t.waiting()->named_barrier(t.block, t.rank, number, count,
                                                               !F::template has<_arrive>, predicate)
                                  : t.waiting()->barrier(t.block, t.rank, predicate).agreeing;
    return F::template has<_and> ? !agreeing : F::template has<_or> ? agreeing != 0 : agreeing;
}

// The last operand of a copy is a size, or a predicate that says to read nothing.
static KS_INLINE unsigned bytes_to_copy(bool ignores, unsigned bytes) {
    return ignores ? 0 : bytes;
}
template <class T> static KS_INLINE unsigned bytes_to_copy(T present, unsigned bytes) {
    return u32(present) < bytes ? present : bytes;
}

// It is done at once. Only the checker can tell, and takes it to last until it is waited for.
static void copy_async(Thread& t, u64 shared, u64 global, unsigned bytes, unsigned present,
                       bool bypasses) {
    char* to = t.find<Form<_shared>>(shared);
    const void* from = reinterpret_cast<const void*>(global);
    if (IS_CHECKED && present) t.events().access(from, present, bytes, Access::Read);
    if (IS_CHECKED) t.events().access(to, bytes, bytes, Access::Write);
    if (IS_PROFILED && present && bypasses) {
        t.events().count_bypass(t.instruction, to, from);
    } else {
        if (present) count(t, from, bytes, Traffic::Load);
        count(t, to, bytes, Traffic::Store);
    }
    if (present) __builtin_memcpy(to, from, present);
    __builtin_memset(to + present, 0, bytes - present);
    if (IS_CHECKED) t.events().begin_copy(to, bytes);
}

static KS_INLINE void commit_copies(Thread& t) {
    if (IS_CHECKED) t.events().commit_copies();
}

static KS_INLINE void await_copies(Thread& t, unsigned pending_groups) {
    if (IS_CHECKED) t.events().await_copies(pending_groups);
}

// An `mbarrier`, and also the token that an arrival gets.
struct Phase {
    u64 pending : 24, expected : 24, parity : 16;

    // Once all have arrived, the next phase begins.
    Phase after(unsigned arrivals, bool drops) const {
        Phase next = {pending - arrivals, expected - (drops ? arrivals : 0), parity};
        return next.pending ? next : Phase{next.expected, next.expected, parity ^ 1u};
    }
};

static KS_INLINE u64 arrive(Thread& t, u64* at, unsigned arrivals, bool drops) {
    fence<Form<_cta>>(t, RELEASES);
    t.joined_bytes = 0;  // It is no traffic.
    return update(t, at, Access::AtomicExchange, [=](u64 old) {
        return __builtin_bit_cast(u64, __builtin_bit_cast(Phase, old).after(arrivals, drops));
    });
}

KS_OPERATION(mbarrier, u64 address, u64 b = 1) {
    u64* at = reinterpret_cast<u64*>(t.find<F>(address));
    if constexpr (F::template has<_pending_count>) {
        return __builtin_bit_cast(Phase, address).pending;
    } else if constexpr (F::template has<_inval>) {
        return 0;
    } else if constexpr (F::template has<_init>) {
        if constexpr (IS_CHECKED) t.events().access(at, sizeof *at, sizeof *at, Access::Write);
        return *at = __builtin_bit_cast(u64, Phase{u32(b), u32(b), 0});
    } else if constexpr (F::template has<_arrive, _arrive_drop>) {
        return arrive(t, at, b, F::template has<_arrive_drop>);
    } else {
        if constexpr (IS_CHECKED) t.events().access(at, sizeof *at, sizeof *at, Access::AtomicRead);
        const u64 parity = F::template has<_parity> ? b & 1 : __builtin_bit_cast(Phase, b).parity;
        if (__builtin_bit_cast(Phase, __atomic_load_n(at, __ATOMIC_RELAXED)).parity == parity)
            return t.yield(), false;
        return fence<Form<_cta>>(t, ACQUIRES), true;
    }
}

template <class F> static KS_INLINE void arrive_after_copies(Thread& t, u64 address) {
    await_copies(t, ALL_COPIES);
    arrive(t, reinterpret_cast<u64*>(t.find<F>(address)), F::template has<_noinc>, false);
}

}  // namespace ks_cpu::ptx
