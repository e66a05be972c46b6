// What a compiled kernel and the CPU device's runtime know of each other.

#define KS_INLINE inline __attribute__((always_inline))

namespace ks_cpu {

// The unused bytes above a thread's stack. What is this near above a frame is on the stack too.
constexpr unsigned STACK_HEADROOM = 4096;

struct Size {
    unsigned x, y, z;
};

enum class WarpOperation : unsigned {
    Synchronize,
    Shuffle,
    Shift,
    Ballot,
    Match,
    Collective,  // The operand is a `Collective`, which runs once for the warp.
    Add,
    SignedMin,
    SignedMax,
    UnsignedMin,
    UnsignedMax,
    And,
    Or,
    Xor,
};

enum class Access : unsigned {
    Read,
    VolatileRead,
    AtomicRead,
    AtomicPeek,  // The read of an exchange, which may well find memory that nothing wrote.
    Write,
    VolatileWrite,
    AtomicExchange,
    AtomicAccumulate,
    AtomicBound,  // Minimum, maximum, and, or: the value only moves one way.
    AtomicSwap,
};

// Is given each lane's `to`, or null for a lane that is absent.
using Collective = void (*)(void* const* lanes);

// One lane's part in an operation of its warp. The last lane to arrive fills in every result.
struct WarpRequest {
    WarpOperation operation;
    unsigned mask;
    unsigned long long operand;  // For a shuffle or a shift, the lane to read.
    const void* from;
    void* to;
    unsigned bytes;
    unsigned result;
    unsigned lanes;  // Those that took part.
};

// Of the threads that met at a barrier: the first to arrive, and how many had a true predicate.
struct Tally {
    unsigned first, agreeing;
};

// A running block. A call that takes `thread` may run the block's other threads before it returns.
struct Block {
    Size index, size, grid;
    unsigned threads;
    unsigned current;  // The running thread. Only the checked device keeps this up in a plain loop.
    bool is_cooperative;
    // Translated PTX numbers its lines, and tells the one that it is at. Other code leaves 0.
    unsigned site;
    const void* const* parameters;
    void* dynamic_shared;
    unsigned dynamic_shared_bytes;
    unsigned* grid_workspace;  // Two words that start as 0. Null unless the launch is cooperative.
    const struct Events* events;  // Null but on the checked device.

    Tally (*barrier)(Block*, unsigned thread, bool predicate);
    // One of 16 barriers, which completes once `count` threads have come. Not all need wait.
    unsigned (*named_barrier)(Block*, unsigned thread, unsigned number, unsigned count, bool waits,
                              bool predicate);
    void (*warp)(Block*, unsigned thread, WarpRequest*);
    unsigned (*active_lanes)(Block*, unsigned thread, unsigned site);
    void (*yield)(Block*, unsigned thread);
    void (*grid_barrier)(Block*, unsigned thread);
    void (*fail)(Block*, unsigned thread, const char* what, const char* file, unsigned line);
    void (*refuse_index)(Block*, unsigned thread, const void* record, __SIZE_TYPE__ index);
    void (*note_stray_index)(Block*, unsigned thread, long long index, long long length);
    int (*print)(const char* format, __builtin_va_list);
    unsigned long long (*nanoseconds)();
};

// Runs the threads from `first` on, one after another, and stops after one that had to wait.
using Entry = void (*)(Block*, unsigned first);

}  // namespace ks_cpu
