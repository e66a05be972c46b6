// What an instrumented kernel and the checker know of each other.

namespace ks_cpu {

// Where a host thread's copies of a kernel's built-in variables are. The checker sets them.
struct Indices {
    Size *thread, *block, *block_size, *grid_size;
    Block** running;
    void* dynamic_shared;  // Null if it is the block's.
};

enum Scope { BLOCK_SCOPE, DEVICE_SCOPE, SCOPES };

// What a fence does.
enum Fencing { ACQUIRES = 1, RELEASES = 2 };

// The kind of an instruction's access to memory, for the profile.
enum class Traffic : unsigned { Load, Store, Atomic, MatrixRows, Bypass };

constexpr unsigned ALL_COPIES = ~0u;

// The checker's events, for a front end that can call them by itself. `events.h` explains them. Each
// is taken to be at `Block::site`.
struct Events {
    void (*access)(const void* at, __SIZE_TYPE__ bytes, __SIZE_TYPE__ alignment, Access);
    void (*update)(const void* at, const void* next, __SIZE_TYPE__ bytes, Access);
    void (*fence)(Scope, unsigned fencing);
    void (*narrow)(bool);
    void (*begin_copy)(void* to, __SIZE_TYPE__ bytes);
    void (*commit_copies)();
    void (*await_copies)(unsigned pending_groups);
    void* (*allocate)(__SIZE_TYPE__ bytes);
    void (*free)(void*);
    void (*begin_local_array)(void* array, const void* initial, __SIZE_TYPE__ bytes,
                              __SIZE_TYPE__ element_bytes, const char* name);
    void (*end_local_array)();
    void (*count_traffic)(unsigned instruction, const void* at, unsigned bytes, bool is_shared,
                          Traffic);
    void (*count_bypass)(unsigned instruction, const void* to, const void* from);
    void (*count_lanes)(unsigned instruction, unsigned lanes);
};

// The unused bytes on each side of a local array.
constexpr int LOCAL_MARGIN = 256;

// After the upper margin comes a bit for each byte of the array, set once that is written.
constexpr unsigned long local_flag_bytes(unsigned long array_bytes) {
    return (array_bytes + 7) / 8;
}

}  // namespace ks_cpu
