// Scores a table by the sum of count * ln(count) over its cells. Shuffles keep a table's margins,
// so a higher score is exactly a higher mutual information.
//
// Each term is rounded to an integer, and so the order of a sum does not matter.

namespace information {

// count * ln(count) * scale, with an error below 1 plus 2^-50 of the result.
//
// Every device gives the same bits: a library's `log` would not, and no product here feeds a
// plain sum, which a compiler might or might not fuse.
__device__ __forceinline__ u64 term(u32 count, double scale) {
    if (count < 2) return 0;
    // count = 2^exponent * (1 + s) / (1 - s), with |s| < 0.172.
    int exponent = 31 - __clz(count);
    if (count << (31 - exponent) > 0xB504F333u) ++exponent;
    long long power = 1ll << exponent;
    double s = double(count - power) / double(count + power);
    double square = s * s;
    double series = 2.0 / 21;
#pragma unroll
    for (int odd = 19; odd > 0; odd -= 2) series = fma(series, square, 2.0 / odd);
    return u64(fma(series, s, exponent * 0.6931471805599453) * double(count) * scale);
}

// How far apart the scores of two equally informative tables can be. A score is at most 2^62.
__device__ __forceinline__ u64 tolerance(u64 cells) { return cells + (1 << 13); }

// Adds every thread's `amount` to `total`. A block is one thread, or whole warps.
__device__ __forceinline__ void add_from_block(u64* total, u64 amount) {
    if (blockDim.x > 1)
        for (int distance = 16; distance > 0; distance /= 2)
            amount += __shfl_down_sync(~0u, amount, distance);
    if (threadIdx.x % 32 == 0 && amount != 0) atomicAdd(total, amount);
}

// The score of a table that lacks its last line and its last column, which the margins imply.
// `cell(line, column)` reads the rest.
template <class Cell>
__device__ __forceinline__ u64 score_with_margins(Cell cell, const u32* line_totals, u32 lines,
                                                  const u32* column_totals, u32 columns,
                                                  double scale) {
    u64 score = 0;
    for (u32 line = 0; line + 1 < lines; ++line) {
        u32 rest = line_totals[line];
        for (u32 column = 0; column + 1 < columns; ++column) {
            u32 count = cell(line, column);
            score += term(count, scale);
            rest -= count;
        }
        score += term(rest, scale);
    }
    u32 corner = line_totals[lines - 1];
    for (u32 column = 0; column + 1 < columns; ++column) {
        u32 rest = column_totals[column];
        for (u32 line = 0; line + 1 < lines; ++line) rest -= cell(line, column);
        score += term(rest, scale);
        corner -= rest;
    }
    return score + term(corner, scale);
}

}  // namespace information
