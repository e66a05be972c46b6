// Thread indices, barriers, and the loop that runs a block's threads.

namespace ks_cpu {

// Their addresses never escape, so the compiler knows that no store of a kernel's changes them. It
// keeps them in registers, and in a kernel that never waits it drops the test of `has_waited`.
static thread_local uint3 threadIdx, blockIdx, blockDim, gridDim;
static thread_local Block* block;
static thread_local bool has_waited;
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

static KS_INLINE Tally barrier(bool predicate) {
    if (block->threads == 1) return {1, predicate};
    Waiting waiting;
    return block->barrier(block, thread_rank(), predicate);
}

static inline void yield() {
    Waiting waiting;
    block->yield(block, thread_rank());
}

// Called by operations that changed nothing, as those of a thread that waits for another do.
static KS_INLINE void poll() {
    if (__builtin_expect(++polls % 64 == 0, 0)) yield();
}

[[noreturn]] static inline void fail(const char* what, const char* file, unsigned line) {
    block->fail(block, thread_rank(), what, file, line);
    __builtin_unreachable();
}

// Declarations of `extern __shared__` arrays are rewritten into references bound to this.
struct DynamicShared {
    template <class T> KS_INLINE operator T&() const {
        return *static_cast<T*>(block->dynamic_shared);
    }
};

template <class T> struct Argument {
    alignas(T) char bytes[sizeof(T)];
    KS_INLINE Argument(const void* from) { __builtin_memcpy(bytes, from, sizeof(T)); }
    KS_INLINE T& value() { return *reinterpret_cast<T*>(bytes); }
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
                kernel(arguments.value()...);
                if (has_waited) return;
            }
        }
    }
}

template <class T, T... positions> struct Sequence {};
#ifdef __clang__
template <int count> using Positions = __make_integer_seq<Sequence, int, count>;
#else
template <int count> using Positions = Sequence<int, __integer_pack(count)...>;
#endif

template <auto kernel, class... Parameters, int... positions>
static KS_INLINE void unpack(unsigned first, Sequence<int, positions...>) {
    run_threads<kernel, Parameters...>(first, block->parameters[positions]...);
}

template <auto kernel, class... Parameters>
static KS_INLINE void enter(void (*)(Parameters...), Block* running, unsigned first) {
    block = running;
    blockIdx = {running->index.x, running->index.y, running->index.z};
    blockDim = {running->size.x, running->size.y, running->size.z};
    gridDim = {running->grid.x, running->grid.y, running->grid.z};
    unpack<kernel, Parameters...>(first, Positions<sizeof...(Parameters)>());
}

}  // namespace ks_cpu

using ks_cpu::blockDim;
using ks_cpu::blockIdx;
using ks_cpu::gridDim;
using ks_cpu::threadIdx;
constexpr int warpSize = 32;

#define KS_ENTRY(name, ...)                                                               \
    extern "C" __attribute__((visibility("default"))) void name(ks_cpu::Block* ks_block,  \
                                                                unsigned ks_first) {      \
        ks_cpu::enter<__VA_ARGS__>(__VA_ARGS__, ks_block, ks_first);                      \
    }

static KS_INLINE void __syncthreads() { ks_cpu::barrier(false); }
static KS_INLINE int __syncthreads_count(int predicate) { return ks_cpu::barrier(predicate).agreeing; }
static KS_INLINE int __syncthreads_or(int predicate) { return ks_cpu::barrier(predicate).agreeing != 0; }
static KS_INLINE int __syncthreads_and(int predicate) { return ks_cpu::barrier(!predicate).agreeing == 0; }

static KS_INLINE void __nanosleep(unsigned) { ks_cpu::yield(); }

[[noreturn]] static KS_INLINE void __trap(const char* file = __builtin_FILE(),
                                          unsigned line = __builtin_LINE()) {
    ks_cpu::fail("the kernel called `__trap`", file, line);
}

#define assert(...) \
    ((__VA_ARGS__) ? (void)0 : ks_cpu::fail("assertion `" #__VA_ARGS__ "` failed", __FILE__, __LINE__))
