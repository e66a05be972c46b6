// Shuffles, votes, matches and reductions across a warp.

namespace ks_cpu {

static KS_INLINE WarpRequest across_warp(WarpOperation operation, unsigned mask,
                                         unsigned long long operand, const void* from = nullptr,
                                         void* to = nullptr, unsigned bytes = 0) {
    WarpRequest request{operation, mask, operand, from, to, bytes, 0, 0};
    Waiting waiting;
    block->warp(block, thread_rank(), &request);
    return request;
}

static KS_INLINE unsigned lane() { return thread_rank() % 32; }

template <class T>
static KS_INLINE T shuffle(WarpOperation kind, unsigned mask, T value, unsigned source) {
    T result = value;
    across_warp(kind, mask, source, &value, &result, sizeof(T));
    return result;
}

template <class T> static KS_INLINE WarpRequest match(unsigned mask, T value) {
    static_assert(sizeof(T) <= 8, "a warp can match values of at most 64 bits");
    unsigned long long bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    return across_warp(WarpOperation::Match, mask, bits);
}

}  // namespace ks_cpu

template <class T>
static KS_INLINE T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
    ks_cpu::check_width(width);
    return ks_cpu::shuffle(ks_cpu::WarpOperation::Shuffle, mask, value,
                           (ks_cpu::lane() & -width) | (source & (width - 1)));
}

template <class T>
static KS_INLINE T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    ks_cpu::check_width(width);
    unsigned lane = ks_cpu::lane();
    delta %= 32;
    return ks_cpu::shuffle(ks_cpu::WarpOperation::Shift, mask, value,
                           (lane & (width - 1)) >= delta ? lane - delta : lane);
}

template <class T>
static KS_INLINE T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    ks_cpu::check_width(width);
    unsigned lane = ks_cpu::lane();
    delta %= 32;
    return ks_cpu::shuffle(ks_cpu::WarpOperation::Shift, mask, value,
                           (lane & (width - 1)) + delta < width ? lane + delta : lane);
}

// A lane may read from an earlier group of `width` lanes, but not from a later one.
template <class T>
static KS_INLINE T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32) {
    ks_cpu::check_width(width);
    unsigned lane = ks_cpu::lane(), source = lane ^ (flip & 31);
    return ks_cpu::shuffle(ks_cpu::WarpOperation::Shuffle, mask, value,
                           source <= (lane | (width - 1)) ? source : lane);
}

static KS_INLINE void __syncwarp(unsigned mask = ~0u) {
    if (ks_cpu::block->threads > 1)
        ks_cpu::across_warp(ks_cpu::WarpOperation::Synchronize, mask, 0);
}

static KS_INLINE unsigned __ballot_sync(unsigned mask, int predicate) {
    return ks_cpu::across_warp(ks_cpu::WarpOperation::Ballot, mask, predicate != 0).result;
}
static KS_INLINE int __any_sync(unsigned mask, int predicate) {
    return __ballot_sync(mask, predicate) != 0;
}
static KS_INLINE int __all_sync(unsigned mask, int predicate) {
    return __ballot_sync(mask, !predicate) == 0;
}
static KS_INLINE int __uni_sync(unsigned mask, int predicate) {
    auto vote = ks_cpu::across_warp(ks_cpu::WarpOperation::Ballot, mask, predicate != 0);
    return vote.result == 0 || vote.result == vote.lanes;
}

template <class T> static KS_INLINE unsigned __match_any_sync(unsigned mask, T value) {
    return ks_cpu::match(mask, value).result;
}
template <class T> static KS_INLINE unsigned __match_all_sync(unsigned mask, T value, int* same) {
    auto match = ks_cpu::match(mask, value);
    *same = match.result == match.lanes;
    return *same ? mask : 0;
}

#define KS_REDUCE(name, T, operation)                                                     \
    static KS_INLINE T __reduce_##name##_sync(unsigned mask, T value) {                   \
        return ks_cpu::across_warp(ks_cpu::WarpOperation::operation, mask, value).result; \
    }
KS_REDUCE(add, int, Add)
KS_REDUCE(add, unsigned, Add)
KS_REDUCE(min, int, SignedMin)
KS_REDUCE(min, unsigned, UnsignedMin)
KS_REDUCE(max, int, SignedMax)
KS_REDUCE(max, unsigned, UnsignedMax)
KS_REDUCE(and, unsigned, And)
KS_REDUCE(or, unsigned, Or)
KS_REDUCE(xor, unsigned, Xor)
#undef KS_REDUCE

// The active lanes are those that reach this line before their warp can go no further.
static KS_INLINE unsigned __activemask(unsigned site = __builtin_LINE()) {
    ks_cpu::Waiting waiting;
    return ks_cpu::block->active_lanes(ks_cpu::block, ks_cpu::thread_rank(), site);
}
