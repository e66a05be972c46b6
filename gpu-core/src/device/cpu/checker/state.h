// What the checker knows of a launch, of its running block and of each thread.

namespace ks_cpu {

// Where in a kernel something happens: the address after a call in its library.
using Site = const void*;

// Memory that nothing has written holds this, as it does in `heap.rs`.
constexpr unsigned char UNWRITTEN_BYTE = 0xa5;

// A range that a kernel may touch. `regions.rs` mirrors this and `Survey`.
struct Region {
    enum Kind : unsigned {
        Parameter,
        Scratch,
        Variable,
        Shared,
        Elsewhere,
        Constants,
        SharedInternals
    };

    uintptr_t begin, end;  // For shared memory, at first from the address of `threadIdx`.
    size_t element_bytes;  // 0 if unknown.
    const char* name;
    unsigned char* written;  // A flag for each byte. Null if all count as written.
    Kind kind;
    bool is_writable;
    bool can_race;  // Whether anything in the launch may write to it.

    bool holds(uintptr_t address, size_t bytes) const {
        return address - begin < end - begin && bytes <= end - address;
    }
};

// What the Rust side knows of a launch's memory.
struct Survey {
    const Region* regions;
    size_t count;
    uintptr_t library_begin, library_end;  // Both 0 if sites are numbers.
    bool is_strict;
    bool
        trusts_volatile;  // Whether only libraries have volatile accesses, and mean them as atomics.
    void (*locate)(Indices*);
    struct Counts* counts;  // For each instruction, if the launch is profiled.
    bool (*find_allocation)(uintptr_t address, Region*);
    uintptr_t (*allocate)(size_t bytes);
    bool (*free)(uintptr_t address);
};

// What may yet show a race to be an accepted idiom. `mod.rs` mirrors this and `Finding`.
enum class Excuse : unsigned {
    None,
    Look,  // The plain read is a look before an atomic.
    Poll,  // The volatile read waits in a loop.
    Granted
};

// A fault after which the launch goes on.
struct Finding {
    Fault fault;
    Excuse excuse;
    unsigned reader;  // The party that the excuse is about.
    const char* kind;
};

// One launch. Its blocks never run at the same time, so none of this is atomic.
struct Checker {
    Survey survey;
    Shadow shadow;
    Graph graph;
    List<Finding> findings;
    size_t stray_reads;
    List<Site> looks, polls;  // The reads that have shown themselves to be such.
    Region freed[16];         // The latest allocations that the kernel has freed.
    unsigned frees;
    Time clock, grid_barrier;
    unsigned long long futile_polls;  // Weighted; since memory last changed.

    // The blocks of a cooperative launch take turns, in the order of their tickets.
    pthread_mutex_t lock;
    pthread_cond_t turn_has_passed[64];
    unsigned long long next_ticket, turn;
};

struct LocalArray {
    uintptr_t begin;
    size_t bytes, element_bytes;
    const char* name;
    unsigned char* written;  // A bit for each byte. Null if all count as written.
};

// A local variable other than an array, which nothing has written yet.
struct Unwritten {
    uintptr_t begin;
    size_t bytes;
    const char* name;
};

// A thread knows what it has acquired. It has also heard of what its strong reads have found, from its
// own block or from any, and a fence of that scope acquires it.
enum Certainty { ACQUIRED, HEARD_NEARBY, HEARD, CERTAINTIES };

struct Read {
    uintptr_t address;
    Site site;
    Time time;
};

// An asynchronous copy that has not been waited for.
struct Copy {
    uintptr_t to;
    unsigned bytes, group;
};

struct ThreadState {
    Knowledge knowledge[CERTAINTIES];
    Fenced fenced[SCOPES], published[SCOPES];
    Knowledge message[SCOPES];  // The node for `published`.
    bool is_narrow;             // Whether its atomics are for its block alone, just now.
    bool
        may_publish;  // Whether its last fence follows a write, and no strong write has followed that.
    uintptr_t lock;      // The one that it holds.
    bool lock_was_used;  // Whether another thread has held that before.
    unsigned unfenced;   // As in a `Stamp`.
    Read plain_reads[4], poll;
    unsigned plain_read_count, copy_group;
    Time warp_meeting;  // Its last warp operation.
    uintptr_t recent_reads[4];
    unsigned reads, strain;  // `strain` grows while it reads the same memory and writes none.
    bool allows_unwritten;
    unsigned convergence;  // Which of its warp's groups of lanes it runs with.
    unsigned local_count, unwritten_count;
    // The members from here on need no clearing between blocks.
    LocalArray locals[16];
    List<Copy> copies;
    Unwritten unwritten[32];
    Time met[32];  // Up to when each lane's accesses come before its own.
};

struct WarpState {
    Time meeting;  // The last operation whose mask named all its lanes.
    bool has_fenced[SCOPES];
};

// A write that races unless it leaves memory as it was, which is only known once it has been done.
struct Suspect {
    uintptr_t address;
    unsigned bytes, access_bytes;
    unsigned char before[4];
    Stamp earlier, later;
    size_t region;
};

// One lane's part in a request to memory.
struct Touch {
    unsigned convergence, instruction;
    uintptr_t address;
    unsigned char lane, bytes;
    bool is_shared;
    Traffic traffic;
    uintptr_t target = 0;  // Of a `Bypass`.
};

struct CheckedWorker : Worker {
    Checker* checker;
    Indices indices;
    uintptr_t indices_begin, indices_bytes;
    List<Region> regions;
    size_t last_region;
    const void* last_instruction;

    Time last_barrier;
    bool has_fenced[SCOPES], has_written, has_knowledge;
    Knowledge named_messages[NAMED_BARRIERS];
    List<Touch> touches;
    unsigned convergences;
    Suspect suspects[64];
    unsigned suspect_count;
    WarpState warp_states[MAX_WARPS];
    ThreadState thread_states[MAX_THREADS];

    ThreadState& thread() { return thread_states[current]; }
};

static CheckedWorker& checked(Worker& worker) { return static_cast<CheckedWorker&>(worker); }

static const char* noun(Access access) {
    switch (access) {
    case Access::Read:
        return "read";
    case Access::Write:
        return "write";
    case Access::VolatileRead:
        return "volatile read";
    case Access::VolatileWrite:
        return "volatile write";
    default:
        return "atomic update";
    }
}

static bool is_strong(Access access) { return access != Access::Read && access != Access::Write; }
static bool is_volatile(Access access) {
    return access == Access::VolatileRead || access == Access::VolatileWrite;
}
static bool is_write(Access access) { return access >= Access::Write; }

// The running thread, at the access that is being checked.
static Party culprit(const CheckedWorker& worker) {
    return party(worker, worker.current, "in", worker.last_instruction);
}

}  // namespace ks_cpu
