// Counts the rows that each plane of the features shares with each plane of the shuffled targets:
// a product of bit matrices, which yields the tables of all features and shuffles at once.

namespace information {

using spread::u32;
using spread::u64;

// One side of the product, as `planes.cuh` lays it out.
template <class Chunk> struct Planes {
    static constexpr u32 CHUNKS = 64 / sizeof(Chunk);
    const u32* words;
    u32 count;

    // A tile may hang over the edge. It then reads the last plane again, and drops the result.
    __device__ __forceinline__ Chunk load(u32 slab, u32 plane, u32 chunk) const {
        const Chunk* start = (const Chunk*)words + u64(slab) * count * CHUNKS;
        return start[min(plane, count - 1) * CHUNKS + chunk];
    }
};

// The slabs of one layer of the grid.
struct SlabRange {
    u32 first;
    u32 limit;

    __device__ __forceinline__ SlabRange(u32 slabs, u32 layer, u32 layers)
        : first(u64(slabs) * layer / layers), limit(u64(slabs) * (layer + 1) / layers) {}
};

struct Counts {
    u32* cells;
    u32 lines;
    u32 columns;

    __device__ __forceinline__ void add(u32 line, u32 column, u32 count) const {
        if (line < lines && column < columns && count != 0)
            atomicAdd(cells + u64(line) * columns + column, count);
    }
};

// A thread takes 4 x 4 planes.
__device__ __forceinline__ void multiply_portably(const u32* left_words, const u32* right_words,
                                                  u32 slabs, Counts counts) {
    using Chunk = ks::Pack<u64, 2>;
    Planes<Chunk> left{left_words, counts.lines};
    Planes<Chunk> right{right_words, counts.columns};
    SlabRange range(slabs, blockIdx.y, gridDim.y);
    u32 across = (counts.columns + 3) / 4;
    for (u64 tile : spread::over_grid(u64(across) * ((counts.lines + 3) / 4))) {
        u32 line = tile / across * 4;
        u32 column = tile % across;
        u32 sums[4][4] = {};
        for (u32 slab = range.first; slab < range.limit; ++slab)
            for (u32 chunk = 0; chunk < left.CHUNKS; ++chunk) {
                Chunk a[4];
                Chunk b[4];
#pragma unroll
                for (int k = 0; k < 4; ++k) {
                    a[k] = left.load(slab, line + k, chunk);
                    b[k] = right.load(slab, column + k * across, chunk);
                }
#pragma unroll
                for (int k = 0; k < 16; ++k)
                    sums[k / 4][k % 4] += __popcll(a[k / 4].items[0] & b[k % 4].items[0]) +
                                          __popcll(a[k / 4].items[1] & b[k % 4].items[1]);
            }
#pragma unroll
        for (int k = 0; k < 16; ++k)
            counts.add(line + k / 4, column + k % 4 * across, sums[k / 4][k % 4]);
    }
}

#if !defined(KERNELSMITH_CPU) && __CUDA_ARCH__ >= 800

using Fragment = ks::Pack<u32, 4>;

// 16 x 8 planes over 256 rows. Lane 4 * g + t holds words `word` and `word` + 1 of its quarter t of
// the left planes g (`upper`) and g + 8 (`lower`), and of the right plane g.
__device__ __forceinline__ void multiply_add(u32 (&sums)[4], const Fragment& upper,
                                             const Fragment& lower, const Fragment& right,
                                             int word) {
    asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(upper.items[word]), "r"(lower.items[word]), "r"(upper.items[word + 1]),
          "r"(lower.items[word + 1]), "r"(right.items[word]), "r"(right.items[word + 1]));
}

// A block of four warps takes 128 x 128 planes, and each warp a quarter of that.
__device__ __forceinline__ void
multiply_on_tensor_cores(const u32* left_words, const u32* right_words, u32 slabs, Counts counts) {
    Planes<Fragment> left{left_words, counts.lines};
    Planes<Fragment> right{right_words, counts.columns};
    SlabRange range(slabs, blockIdx.z, gridDim.z);
    u32 warp = threadIdx.x / 32;
    u32 group = threadIdx.x % 32 / 4;
    u32 quarter = threadIdx.x % 4;
    u32 line = blockIdx.x * 128 + warp / 2 * 64;
    u32 column = blockIdx.y * 128 + warp % 2 * 64;
    if (line >= counts.lines || column >= counts.columns) return;

    u32 sums[4][8][4] = {};
#pragma unroll 1
    for (u32 slab = range.first; slab < range.limit; ++slab) {
        Fragment a[8];
        Fragment b[8];
#pragma unroll
        for (int k = 0; k < 8; ++k) {
            a[k] = left.load(slab, line + 8 * k + group, quarter);
            b[k] = right.load(slab, column + 8 * k + group, quarter);
        }
#pragma unroll
        for (int word = 0; word < 4; word += 2)
#pragma unroll
            for (int k = 0; k < 32; ++k)
                multiply_add(sums[k / 8][k % 8], a[k / 8 * 2], a[k / 8 * 2 + 1], b[k % 8], word);
    }
#pragma unroll
    for (int k = 0; k < 32; ++k)
#pragma unroll
        for (int item = 0; item < 4; ++item)
            counts.add(line + k / 8 * 16 + item / 2 * 8 + group,
                       column + k % 8 * 8 + 2 * quarter + item % 2, sums[k / 8][k % 8][item]);
}

#endif

template <bool TENSOR_CORES>
__device__
__forceinline__ void multiply(const u32* left, const u32* right, u32 slabs, Counts counts) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if constexpr (TENSOR_CORES) return multiply_on_tensor_cores(left, right, slabs, counts);
#else
    // PTX for an older card may run on one that has them, with the grid that they take.
    if (TENSOR_CORES && blockIdx.z == 0) multiply_portably(left, right, slabs, counts);
#endif
    if constexpr (!TENSOR_CORES) multiply_portably(left, right, slabs, counts);
}

}  // namespace information
