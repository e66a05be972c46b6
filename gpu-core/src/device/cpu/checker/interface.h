// What an instrumented kernel and the checker know of each other.

namespace ks_cpu {

// Where a host thread's copies of a kernel's built-in variables are. The checker sets them.
struct Indices {
    Size *thread, *block, *block_size, *grid_size;
    Block** running;
};

// The unused bytes on each side of a local array.
constexpr int LOCAL_MARGIN = 256;

// After the upper margin comes a bit for each byte of the array, set once that is written.
constexpr unsigned long local_flag_bytes(unsigned long array_bytes) {
    return (array_bytes + 7) / 8;
}

}  // namespace ks_cpu
