// An open-addressing table that lives in the module, and that three kernels share.
#include <cstdint>

constexpr uint32_t kCapacity = 1024;

namespace table {
__device__ uint32_t keys[kCapacity], values[kCapacity];
}
static __device__ unsigned size;

__device__ uint32_t slot_of(uint32_t key) { return __umulhi(key * 2654435761u, kCapacity); }

__global__ void insert(const uint32_t* keys, const uint32_t* values) {
    const uint32_t key = keys[threadIdx.x];
    uint32_t slot = slot_of(key);
    while (atomicCAS(&table::keys[slot], 0u, key) != 0u) slot = (slot + 1) % kCapacity;
    table::values[slot] = values[threadIdx.x];
    atomicAdd(&size, 1u);
}

template <typename Out> __global__ void look_up(const uint32_t* keys, Out* found) {
    const uint32_t key = keys[threadIdx.x];
    uint32_t slot = slot_of(key);
    while (table::keys[slot] != key && table::keys[slot] != 0) slot = (slot + 1) % kCapacity;
    found[threadIdx.x] = table::values[slot];
}

__global__ void table_size(unsigned* out) { *out = size; }
