// A running thread, the variables of a translated module, and the entry through which the runtime
// runs it.

namespace ks_cpu::ptx {

constexpr bool IS_CHECKED = KS_REPORTING > 0, IS_PROFILED = KS_REPORTING > 1;

#ifdef __APPLE__
#define KS_NAMED(symbol) __asm__("_" symbol) __attribute__((used))
#else
#define KS_NAMED(symbol) __asm__(symbol) __attribute__((used))
#endif

// For the checker, the gap after each array is larger than the 48 KiB that static ones may have.
#define KS_SHARED(name, symbol, bytes, align) \
    alignas(IS_CHECKED ? 65536 : align) static thread_local char name[bytes] KS_NAMED(symbol)
#define KS_GLOBAL(name, symbol, bytes, align) \
    alignas(align) static char name[bytes] KS_NAMED(symbol)
#define KS_KERNEL KS_INLINE

// Shared addresses have 32 bits. All of shared memory is thread-local, and so lies close together.
KS_SHARED(dynamic_shared, "ks_cpu_dynamic_shared", 232448, 1024);
constexpr u32 DYNAMIC_SHARED = 1 << 30;

static bool is_static_shared(u64 at);
static bool is_constant(u64 at);

static void patch(char* to, u64 value, unsigned bytes) { __builtin_memcpy(to, &value, bytes); }

struct Thread {
    Block* block;
    u64 window;  // What a shared address is added to.
    u64 stack_top;
    unsigned rank;
    Size index;
    unsigned site, polls;
    unsigned instruction, lanes;  // For a profile: where it is, and with which others.
    int joined_bytes;  // What the instruction moves after the assembler's joining, or -1.
    bool has_waited, has_ended, carry, lacks_grid;

    KS_INLINE unsigned lane() const { return rank % 32; }

    // For a call that may fail, or let other threads run.
    KS_INLINE Block* runtime() const { return block->site = site, block; }
    KS_INLINE const Events& events() const { return *runtime()->events; }
    KS_INLINE Block* waiting() { return has_waited = true, runtime(); }

    [[noreturn]] KS_INLINE void fail(const char* what, const char* file = nullptr,
                                     unsigned line = 0) const {
        runtime()->fail(block, rank, what, file, line);
        __builtin_trap();
    }
    [[noreturn]] KS_INLINE void trap() const {
        fail(lacks_grid ? "the grid can only be synchronised in a cooperative launch"
                        : "the kernel called `__trap`");
    }

    KS_INLINE void yield() { waiting()->yield(block, rank); }

    // Follows an operation that may be part of a wait for another thread. The checker tells by itself.
    KS_INLINE void poll() {
        if (!IS_CHECKED && ++polls % 16 == 0) yield();
    }

    KS_INLINE WarpRequest across_warp(WarpOperation operation, u32 mask, u64 operand,
                                      const void* from = nullptr, void* to = nullptr,
                                      unsigned bytes = 0) {
        WarpRequest request{operation, mask, operand, from, to, bytes, 0, 0};
        waiting()->warp(block, rank, &request);
        return request;
    }
    KS_INLINE void meet(u32 mask = ~0u) { across_warp(WarpOperation::Synchronize, mask, 0); }
    KS_INLINE void together(Collective work, void* part) {
        across_warp(WarpOperation::Collective, ~0u, u64(work), nullptr, part);
    }

    // Waits for the lanes that are earlier in the kernel, as a warp does.
    void converge(unsigned order, unsigned first_instruction) {
        lanes = waiting()->active_lanes(block, rank, order);
        events().count_lanes(first_instruction, lanes);
    }

    KS_INLINE u64 grid_workspace() {
        return lacks_grid = !block->grid_workspace, u64(block->grid_workspace);
    }

    // Every other space has the host's addresses.
    template <class F> KS_INLINE char* find(u64 address) const {
        return reinterpret_cast<char*>(F::template has<_shared> ? window + u32(address) : address);
    }
    bool is_shared(u64 at) const {
        return at - (window + DYNAMIC_SHARED) < sizeof dynamic_shared || is_static_shared(at);
    }
    KS_INLINE bool is_local(u64 at) const { return stack_top - at < 700 << 10; }
};

using Function = void (*)(Thread&, void* const* results_and_parameters);

// A kernel's parameters are copied, since their addresses may be taken, and the checker knows only
// its stack. A function's are its caller's.
#define KS_PASSED(name, position, bytes, align) \
    char* const name = static_cast<char*>(passed[position])
#define KS_COPIED(name, position, bytes, align) \
    alignas(align) char name[bytes];            \
    __builtin_memcpy(name, passed[position], bytes)

// A function's local memory, with a margin in which the checker sees overruns.
template <size_t BYTES, size_t ALIGN> struct Local {
    static constexpr size_t MARGIN = !IS_CHECKED ? 0 : ALIGN > LOCAL_MARGIN ? ALIGN : LOCAL_MARGIN;
    alignas(ALIGN) char bytes[MARGIN + BYTES + MARGIN];
    const Events* events;

    KS_INLINE Local(Thread& t) : events(t.block->events) {
        if (IS_CHECKED)
            events->begin_local_array(bytes + MARGIN, bytes + MARGIN, BYTES, 1, "bytes");
    }
    KS_INLINE ~Local() {
        if (IS_CHECKED) events->end_local_array();
    }
    KS_INLINE operator u64() { return u64(bytes + MARGIN); }
};

// The checker has each thread run by itself.
template <Function kernel> static KS_INLINE void run_threads(Block* block, unsigned rank) {
    const Size size = block->size;
    const u64 window = u64(dynamic_shared) - DYNAMIC_SHARED, top = u64(__builtin_frame_address(0));
    Size index = {rank % size.x, rank / size.x % size.y, rank / size.x / size.y};
    for (; rank < block->threads; rank++) {
        Thread t = {block, window, top, rank, index};
        kernel(t, const_cast<void* const*>(block->parameters));
        if (IS_CHECKED || t.has_waited) return;
        if (++index.x == size.x && (index.x = 0, ++index.y == size.y)) index.y = 0, index.z++;
    }
}

#define KS_EXPORTED extern "C" __attribute__((visibility("default")))
#define KS_ENTRY(index, kernel, bound)                                    \
    KS_EXPORTED void ks_cpu_entry_##index(Block* block, unsigned first) { \
        run_threads<kernel>(block, first);                                \
    }                                                                     \
    KS_EXPORTED unsigned ks_cpu_bound_##index() { return bound; }

// The checker keeps the built-in variables up to date, though a translation has no use for them.
static thread_local struct {
    Size thread, block, block_size, grid_size;
    Block* running;
} built_in KS_NAMED("ks_cpu_thread_index");

KS_EXPORTED void ks_cpu_locate(Indices* indices) {
    *indices = {&built_in.thread,    &built_in.block,   &built_in.block_size,
                &built_in.grid_size, &built_in.running, dynamic_shared};
}

}  // namespace ks_cpu::ptx
