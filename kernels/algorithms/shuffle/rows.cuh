// Copies whole rows in shuffled order. `threadIdx.x` runs along a row, and `threadIdx.y` over rows.

namespace shuffle {

template <class Unit>
__device__ __forceinline__ void copy_rows(const Unit* from, unsigned rows, spread::u64 width,
                                          const Permutation& order, Unit* to) {
    using spread::u64;
    u64 step = u64(gridDim.x) * blockDim.y;
    for (u64 row = u64(blockIdx.x) * blockDim.y + threadIdx.y; row < rows; row += step) {
        const Unit* source = from + order(unsigned(row)) * width;
        spread::stream<4>(
            spread::over_parts(width, blockIdx.y, gridDim.y), [&](u64 at) { return source[at]; },
            [&](u64 at, const Unit& unit) { to[row * width + at] = unit; });
    }
}

template <class T>
__device__ __forceinline__ void gather_rows(const T* from, unsigned rows, spread::u64 width,
                                            const Permutation& order, T* to) {
    using Wide = ks::Pack<unsigned, 4>;
    spread::u64 bytes = width * sizeof(T);
    if ((size_t(from) | size_t(to) | bytes) % sizeof(Wide) == 0)
        copy_rows((const Wide*)from, rows, bytes / sizeof(Wide), order, (Wide*)to);
    else
        copy_rows(from, rows, width, order, to);
}

}  // namespace shuffle
