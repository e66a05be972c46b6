// How a kernel runs on the plain CPU device. `checked.h` has the same functions for the checked one.

namespace ks_cpu {

// Their addresses never escape, so the compiler knows that no store of a kernel's changes them. It
// keeps them in registers, and in a kernel that never waits it drops the test of `has_waited`.
static thread_local uint3 threadIdx, blockIdx, blockDim, gridDim;
static thread_local Block* block;
#ifdef KS_LOCKSTEP
// The calls of `lockstep.h` are added after the optimiser has drawn such conclusions.
static thread_local volatile bool has_waited;
static thread_local volatile unsigned looping_thread;
#else
static thread_local bool has_waited;
#endif
static thread_local unsigned polls;

static KS_INLINE unsigned thread_rank() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

// Spans a call during which the block's other threads run and overwrite `threadIdx`.
struct Waiting {
    unsigned x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
    KS_INLINE ~Waiting() {
        threadIdx.x = x, threadIdx.y = y, threadIdx.z = z;
        has_waited = true;
    }
};

static inline void yield();

// Called by operations that changed nothing, as those of a thread that waits for another do.
static KS_INLINE void poll() {
    if (__builtin_expect(++polls % 64 == 0, 0)) yield();
}

// A load and a store that other blocks take part in.
template <class T> static KS_INLINE T load(const T* at) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return *at;
}
template <class T> static KS_INLINE void store(T* at, T value) {
    *at = value;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

// Replaces `*at` with `change(*at)` in one step, and returns the old value.
template <Access, class T, class Change> static KS_INLINE T update(T* at, Change change) {
    T old, next;
    __atomic_load(at, &old, __ATOMIC_ACQUIRE);
    do {
        next = change(old);
        if (__builtin_memcmp(&next, &old, sizeof(T)) == 0) break;
    } while (!__atomic_compare_exchange(at, &old, &next, true, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
    return old;
}

template <class T> static KS_INLINE T add(T* at, T value) {
    if constexpr (T(0.5) == 0)
        return __atomic_fetch_add(at, value, __ATOMIC_ACQ_REL);
    else
        return update<Access::AtomicAccumulate>(at, [=](T old) { return old + value; });
}

static KS_INLINE void check_width(int) {}

template <bool> struct Narrow {};

// Atomics acquire by themselves.
static KS_INLINE void fence(bool spans_device, unsigned fencing = ACQUIRES | RELEASES) {
    if (!(fencing & RELEASES)) return;
    if (spans_device)
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
    else
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
    poll();
}

template <class T> struct Argument : Bytes<T> {
    KS_INLINE Argument(const void* from) { __builtin_memcpy(this->bytes, from, sizeof(T)); }
};

template <auto kernel, class... Parameters>
static KS_INLINE void run_threads(unsigned first, Argument<Parameters>... arguments) {
    const unsigned width = blockDim.x, height = blockDim.y, depth = blockDim.z;
    unsigned x = first, y = 0, z = 0;
    if (first >= width) x = first % width, y = first / width % height, z = first / width / height;
    has_waited = false;
    for (; z < depth; z++, y = 0) {
        for (; y < height; y++, x = 0) {
            for (; x < width; x++) {
                threadIdx.x = x, threadIdx.y = y, threadIdx.z = z;
#ifdef KS_LOCKSTEP
                looping_thread = first++;
#endif
                kernel(arguments.get()...);
                if (has_waited) return;
            }
        }
    }
}

template <auto kernel, class... Parameters, int... positions>
static KS_INLINE void run(Block* running, unsigned first, Sequence<int, positions...>) {
    block = running;
    blockIdx = {running->index.x, running->index.y, running->index.z};
    blockDim = {running->size.x, running->size.y, running->size.z};
    gridDim = {running->grid.x, running->grid.y, running->grid.z};
    run_threads<kernel, Parameters...>(first, running->parameters[positions]...);
}

}  // namespace ks_cpu

#define KS_ENTRY_ATTRIBUTES
