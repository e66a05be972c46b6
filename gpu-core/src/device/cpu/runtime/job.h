// What the Rust side hands to the runtime, and gets back. `job.rs` mirrors these types.

namespace ks_cpu {

constexpr unsigned UNKNOWN_THREAD = ~0u;

// A thread that has a part in a fault.
struct Party {
    const char* role;         // Null if there is no such thread.
    const void* instruction;  // Where its call of the runtime returns to.
    const char* file;         // With `line`, if the kernel told them.
    unsigned line;
    unsigned thread;  // `UNKNOWN_THREAD` if only the block is known.
    unsigned long long block;
};

// Why a launch stopped.
struct Fault {
    char what[512];
    Party parties[2];
    unsigned long long address;  // 0 if it concerns none.
};

enum Outcome : unsigned { Sound, Faulted, OutOfMemory };

// One launch, shared by the host threads that work on it.
struct Job {
    Entry entry;
    const void* const* parameters;
    Size grid, block;
    unsigned long long blocks;
    unsigned long long chunk;       // How many blocks a worker takes at once.
    unsigned long long next_block;  // Atomic.
    unsigned outcome;               // Atomic. Whoever changes it first writes `fault`.
    unsigned is_cooperative;        // If so, each block has a worker to itself.
    unsigned at_grid_barrier, grid_barriers_passed, blocks_ended;  // Atomic.
    unsigned grid_workspace[2], dynamic_shared_bytes;
    struct Checker* checker;  // Null but on the checked device.
    Fault fault;
};

}  // namespace ks_cpu
