// Divides a range of items among threads. `spread.rs` sizes the launches.

namespace spread {

using u32 = unsigned int;
using u64 = unsigned long long;

// One thread's items: `for (u64 at : share)`.
struct Share {
    u64 first;
    u64 limit;
    u64 step;

    struct Cursor {
        u64 at;
        u64 step;
        __device__ __forceinline__ u64 operator*() const { return at; }
        __device__ __forceinline__ void operator++() { at += step; }
        __device__ __forceinline__ bool operator!=(u64 limit) const { return at < limit; }
    };
    __device__ __forceinline__ Cursor begin() const { return {first, step}; }
    __device__ __forceinline__ u64 end() const { return limit; }
};

// This thread's share of `count` items, if its block is number `part` of `parts`. The threads of
// a GPU take neighbouring items. A block of one thread is a CPU core, which takes one long run.
__device__ __forceinline__ Share over_parts(u64 count, u32 part, u32 parts) {
#ifdef KERNELSMITH_CPU
    if (blockDim.x == 1) {
        u64 run = (count + parts - 1) / parts;
        return {run * part, min(count, run * (part + 1)), 1};
    }
#endif
    return {u64(part) * blockDim.x + threadIdx.x, count, u64(parts) * blockDim.x};
}

// The same, but each block takes one long run.
__device__ __forceinline__ Share over_runs(u64 count, u32 part, u32 parts) {
    u64 run = parts == 1 ? count : (count / parts / 32 + 1) * 32;
    return {run * part + threadIdx.x, min(count, run * (part + 1)), blockDim.x};
}

__device__ __forceinline__ Share over_grid(u64 count) {
    return over_parts(count, blockIdx.x, gridDim.x);
}

__device__ __forceinline__ Share over_block(u64 count) { return {threadIdx.x, count, blockDim.x}; }

// Calls `use(at, load(at))` for a share, with DEPTH loads in flight before the first use.
template <int DEPTH, class Load, class Use>
__device__ __forceinline__ void stream(Share share, Load load, Use use) {
    u64 at = share.first;
    for (; at + (DEPTH - 1) * share.step < share.limit; at += DEPTH * share.step) {
        decltype(load(at)) loaded[DEPTH];
#pragma unroll
        for (int k = 0; k < DEPTH; ++k) loaded[k] = load(at + k * share.step);
#pragma unroll
        for (int k = 0; k < DEPTH; ++k) use(at + k * share.step, loaded[k]);
    }
#pragma unroll 1
    for (; at < share.limit; at += share.step) use(at, load(at));
}

// `atomicAdd` on shared memory. A lone thread has no rivals, and a CPU's locked add is slow.
template <class T> __device__ __forceinline__ T add_in_block(T* total, T amount) {
#ifdef KERNELSMITH_CPU
    if (blockDim.x == 1) {
        T before = *total;
        *total = before + amount;
        return before;
    }
#endif
    return atomicAdd(total, amount);
}

}  // namespace spread
