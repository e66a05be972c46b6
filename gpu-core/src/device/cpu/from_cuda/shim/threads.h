// Thread indices, barriers, failures, and the entry through which the runtime runs a kernel.

namespace ks_cpu {

static KS_INLINE Tally barrier(bool predicate) {
    if (blockDim.x * blockDim.y * blockDim.z == 1) return {0, predicate};
    Waiting waiting;
    return block->barrier(block, thread_rank(), predicate);
}

static inline void yield() {
    Waiting waiting;
    block->yield(block, thread_rank());
}

[[noreturn]] static KS_INLINE void fail(const char* what, const char* file = nullptr,
                                        unsigned line = 0) {
    block->fail(block, thread_rank(), what, file, line);
    __builtin_trap();
}

static KS_INLINE void note_stray_index(long long index, long long length) {
    block->note_stray_index(block, thread_rank(), index, length);
}

// Declarations of `extern __shared__` arrays are rewritten into references bound to this.
struct DynamicShared {
    template <class T> KS_INLINE operator T&() const {
        return *static_cast<T*>(block->dynamic_shared);
    }
};

// The rewriter keeps the first argument of each `__launch_bounds__` in one of these.
template <unsigned most> struct Bound {
    static constexpr unsigned threads = most;
};
template <class... Rest> constexpr unsigned first(unsigned threads, Rest...) { return threads; }

template <auto kernel, class... Parameters>
static KS_INLINE void enter(void (*)(Parameters...), Block* running, unsigned first) {
    run<kernel, Parameters...>(running, first, Positions<sizeof...(Parameters)>());
}

}  // namespace ks_cpu

using ks_cpu::blockDim;
using ks_cpu::blockIdx;
using ks_cpu::gridDim;
using ks_cpu::threadIdx;
constexpr int warpSize = 32;

#define KS_ENTRY(name, ...)                                                          \
    extern "C" __attribute__((visibility("default"))) KS_ENTRY_ATTRIBUTES void name( \
        ks_cpu::Block* ks_block, unsigned ks_first) {                                \
        ks_cpu::enter<__VA_ARGS__>(__VA_ARGS__, ks_block, ks_first);                 \
    }

#define KS_BOUND(name, ...) \
    extern "C" __attribute__((visibility("default"))) unsigned name() { return __VA_ARGS__; }

static KS_INLINE void __syncthreads() { ks_cpu::barrier(false); }
static KS_INLINE int __syncthreads_count(int predicate) {
    return ks_cpu::barrier(predicate).agreeing;
}
static KS_INLINE int __syncthreads_or(int predicate) {
    return ks_cpu::barrier(predicate).agreeing != 0;
}
static KS_INLINE int __syncthreads_and(int predicate) {
    return ks_cpu::barrier(!predicate).agreeing == 0;
}

static KS_INLINE void __nanosleep(unsigned) { ks_cpu::yield(); }
static KS_INLINE long long clock64() { return ks_cpu::block->nanoseconds(); }
static KS_INLINE long clock() { return clock64(); }

[[noreturn]] static KS_INLINE void __trap() { ks_cpu::fail("the kernel called `__trap`"); }

// -fsanitize=return calls this. The GPU's compiler only warns, and the host's would run on.
extern "C" void __ubsan_handle_missing_return(void* location) {
    struct Location {
        const char* file;
        unsigned line;
    };
    const Location& at = *static_cast<Location*>(location);
    ks_cpu::fail("a function ended without returning a value", at.file, at.line);
}

#ifdef KS_CHECKS_INDICES
extern "C" void __ubsan_handle_out_of_bounds_abort(void* record, void* index) {
    ks_cpu::block->refuse_index(ks_cpu::block, ks_cpu::thread_rank(), record, size_t(index));
    __builtin_trap();
}
extern "C" void __ubsan_handle_vla_bound_not_positive_abort(void*, void*) {
    ks_cpu::fail("the length of a local array is not positive");
}
#endif

// The host's compiler would run on into other code, or end the process.
#define __builtin_unreachable() \
    ks_cpu::fail("the kernel reached `__builtin_unreachable`", __FILE__, __LINE__)
#define __builtin_abort() ks_cpu::fail("the kernel called `__builtin_abort`", __FILE__, __LINE__)

#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...)          \
    ((__VA_ARGS__) ? (void)0 \
                   : ks_cpu::fail("assertion `" #__VA_ARGS__ "` failed", __FILE__, __LINE__))
#endif

static inline int printf(const char* format, ...) {
    __builtin_va_list arguments;
    __builtin_va_start(arguments, format);
    int written = ks_cpu::block->print(format, arguments);
    __builtin_va_end(arguments);
    return written;
}

// `asm` is rewritten into this, which is an error only in code that is really compiled.
void the_CPU_device_cannot_run_inline_PTX()
    __attribute__((error("the CPU device runs inline PTX only through NVRTC")));
#define KS_PTX(...) the_CPU_device_cannot_run_inline_PTX()
