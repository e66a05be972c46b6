// How a kernel runs on the checked device. `plain.h` has the same functions for the plain one.
//
// The compiler's thread sanitiser puts a call before each access. Those calls land in stubs that
// jump to the checker, so no sanitiser library is linked and the process's own symbols stay apart.

#ifdef __APPLE__
#define KS_SYMBOL(name) "_" #name
#define KS_HIDDEN ".private_extern "
#else
#define KS_SYMBOL(name) #name
#define KS_HIDDEN ".hidden "
#endif
#define KS_DEFINE(name) \
    ".globl " KS_SYMBOL(name) "\n" KS_HIDDEN KS_SYMBOL(name) "\n" KS_SYMBOL(name) ":\n"

#if defined(__x86_64__)
#define KS_JUMP(slot) "jmp *" slot "(%rip)\n"
#elif defined(__APPLE__)
#define KS_JUMP(slot) "adrp x16, " slot "@PAGE\n ldr x16, [x16, " slot "@PAGEOFF]\n br x16\n"
#else
#define KS_JUMP(slot) "adrp x16, " slot "\n ldr x16, [x16, :lo12:" slot "]\n br x16\n"
#endif

// Until the checker fills the table, every hook does nothing.
#define KS_HOOK(name, ...)                                                                    \
    ".data\nks_cpu_" #name "_slot: .quad " KS_SYMBOL(__tsan_init) "\n.text\n" KS_DEFINE(name) \
        KS_JUMP("ks_cpu_" #name "_slot")
__asm__(".text\n.p2align 2\n" KS_DEFINE(
    __tsan_init) "ret\n"
                 ".data\n.p2align 3\n.globl " KS_SYMBOL(ks_cpu_hooks) "\n" KS_SYMBOL(
                     ks_cpu_hooks) ":\n" KS_HOOKS);

extern "C" {
void ks_cpu_load(void* to, const void* from, size_t bytes, size_t alignment, ks_cpu::Access);
void ks_cpu_store(void* to, const void* from, size_t bytes, size_t alignment, ks_cpu::Access);
void ks_cpu_fence(ks_cpu::Scope, unsigned fencing);
void ks_cpu_narrow(bool);
void ks_cpu_begin_copy(void* to, size_t bytes);
void ks_cpu_commit_copies();
void ks_cpu_await_copies(unsigned pending_groups);
void ks_cpu_parameter(void* to, unsigned position, size_t bytes);
void ks_cpu_allow_unwritten(bool);
void ks_cpu_local_array(void* array, const void* initial, size_t bytes, size_t element_bytes,
                        const char* name);
void ks_cpu_local_array_end();
void ks_cpu_watch(const volatile void* variable, size_t bytes, const char* name);
void ks_cpu_unwatch(const volatile void* variable);
void ks_cpu_bad_width(int width);
}

// The compiler would expand these in place, where no hook sees them.
#define __builtin_memcpy memcpy
#define __builtin_memset memset
// These would call the sanitiser's library.
#define __atomic_load_n(at, order) ks_cpu::load(at, ks_cpu::Access::AtomicRead)
#define __atomic_store_n(at, value, order) ks_cpu::store(at, value, ks_cpu::Access::AtomicExchange)

// The gap after each shared array is larger than the 48 KiB that static ones may have.
#undef __shared__
#ifdef __APPLE__
#define __shared__ thread_local
#else
#define __shared__ thread_local __attribute__((aligned(65536)))
#endif

namespace ks_cpu {

// Initial values put these in a section of their own, away from the shared arrays.
static thread_local uint3 threadIdx __asm__(KS_SYMBOL(ks_cpu_thread_index)) = {1, 1, 1};
static thread_local uint3 blockIdx = {1, 1, 1}, blockDim = {1, 1, 1}, gridDim = {1, 1, 1};
static Block no_block;
static thread_local Block* block = &no_block;

extern "C" __attribute__((visibility("default"), no_sanitize("thread"))) void
ks_cpu_locate(Indices* indices) {
    indices->thread = (Size*)&threadIdx, indices->block = (Size*)&blockIdx;
    indices->block_size = (Size*)&blockDim, indices->grid_size = (Size*)&gridDim;
    indices->running = &block;
}

static KS_INLINE unsigned thread_rank() { return block->current; }

struct Waiting {};

static KS_INLINE void poll() {}

template <class T> static KS_INLINE T load(const T* at, Access access = Access::VolatileRead) {
    Bytes<Plain<T>> value;
    ks_cpu_load(&value, (const void*)at, sizeof(T), alignof(T), access);
    return value.get();
}

template <class T>
static KS_INLINE void store(T* at, Plain<T> value, Access access = Access::VolatileWrite) {
    ks_cpu_store(at, &value, sizeof(T), alignof(T), access);
}

// No other thread runs between the load and the store.
template <Access access, class T, class Change> static KS_INLINE T update(T* at, Change change) {
    T old = load(at, access == Access::AtomicExchange ? Access::AtomicPeek : Access::AtomicRead);
    store<T>(at, change(old), access);
    return old;
}

template <class T> static KS_INLINE T add(T* at, T value) {
    return update<Access::AtomicAccumulate>(at, [=](T old) { return old + value; });
}

static KS_INLINE void fence(bool spans_device, unsigned fencing = ACQUIRES | RELEASES) {
    ks_cpu_fence(spans_device ? DEVICE_SCOPE : BLOCK_SCOPE, fencing);
}

// While one lives, its thread's atomics are for its block alone.
template <bool IS_NARROW> struct Narrow {
    KS_INLINE Narrow() {
        if constexpr (IS_NARROW) ks_cpu_narrow(true);
    }
    KS_INLINE ~Narrow() {
        if constexpr (IS_NARROW) ks_cpu_narrow(false);
    }
};

static KS_INLINE void check_width(int width) {
    if (width < 1 || width > 32 || width & (width - 1)) ks_cpu_bad_width(width);
}

// While one lives, its thread may read memory that nothing has written.
template <bool ALLOWS> struct AllowUnwritten {
    KS_INLINE AllowUnwritten() {
        if constexpr (ALLOWS) ks_cpu_allow_unwritten(true);
    }
    KS_INLINE ~AllowUnwritten() {
        if constexpr (ALLOWS) ks_cpu_allow_unwritten(false);
    }
};

template <class T> struct Innermost {
    using Type = T;
};
template <class T, size_t count> struct Innermost<T[count]> : Innermost<T> {};

// The user's local arrays are rewritten into these.
template <class Array, size_t alignment> struct Guarded {
    using Element = typename Innermost<Array>::Type;
    alignas(alignment < 16 ? 16
                           : alignment) char bytes[LOCAL_MARGIN + sizeof(Array) + LOCAL_MARGIN +
                                                   local_flag_bytes(sizeof(Array))];
    KS_INLINE Guarded(Array& initial, bool has_initialiser, const char* name) {
        bool is_written = has_initialiser || !__is_trivially_constructible(Element);
        ks_cpu_local_array(bytes + LOCAL_MARGIN, is_written ? (const void*)&initial : nullptr,
                           sizeof(Array), sizeof(Element), name);
    }
    KS_INLINE ~Guarded() { ks_cpu_local_array_end(); }
    KS_INLINE Array& get() { return *reinterpret_cast<Array*>(bytes + LOCAL_MARGIN); }
};

#define KS_GUARD(name, has_initialiser)                                                       \
    ks_cpu::Guarded<decltype(ks_bare_##name), __alignof__(ks_bare_##name)> ks_guarded_##name( \
        ks_bare_##name, has_initialiser, #name);                                              \
    auto& name = ks_guarded_##name.get();

// While one lives, a local variable may not be read before it is written.
template <class T, bool with_structs> struct Watch {
    static constexpr bool applies = __is_trivially_constructible(T) && !__is_empty(T) &&
                                    (with_structs || !(__is_class(T) || __is_union(T)));
    T& variable;
    KS_INLINE Watch(T& variable, const char* name) : variable(variable) {
        if constexpr (applies) ks_cpu_watch(__builtin_addressof(variable), sizeof(T), name);
    }
    KS_INLINE ~Watch() {
        if constexpr (applies) ks_cpu_unwatch(__builtin_addressof(variable));
    }
};

#define KS_WATCH(name, with_structs) \
    ks_cpu::Watch<decltype(name), with_structs> ks_watch_##name(name, #name);

// A jump may pass this one, as it declares nothing.
#define KS_WATCH_PAST_LABELS(name, with_structs)                        \
    if constexpr (ks_cpu::Watch<decltype(name), with_structs>::applies) \
        ks_cpu_watch(__builtin_addressof(name), sizeof(name), #name);

// From here on, the variable counts as written.
template <class T> static KS_INLINE T& excused(T& variable) {
    return ks_cpu_unwatch(__builtin_addressof(variable)), variable;
}

// Clang leaves out the hooks for the fields of a local struct, unless a reference leads to them.
template <class T> static constexpr KS_INLINE T& observed(T& variable) { return variable; }

template <class T> struct Argument : Bytes<T> {
    KS_INLINE Argument(unsigned position) { ks_cpu_parameter(this, position, sizeof(T)); }
};

// Runs one thread.
template <auto kernel, class... Parameters, int... positions>
static KS_INLINE void run(Block*, unsigned, Sequence<int, positions...>) {
    kernel(Argument<Parameters>(positions).get()...);
}

}  // namespace ks_cpu

// With every call inlined, an instruction's address tells the whole chain of calls that led to it.
// GCC also leaves out the hooks for a struct that a real call passes or returns.
#define KS_ENTRY_ATTRIBUTES __attribute__((flatten))
