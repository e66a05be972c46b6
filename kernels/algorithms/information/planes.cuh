// Writes classes as planes of bits: a plane has a bit for each row, set if the row is in its class.
//
// Memory is cut into slabs of 512 rows. A slab holds the 16 words of one plane after another, so
// that a warp reads its operands of the matrix product in one run.

namespace information {

constexpr u32 SLAB_ROWS = 512;
constexpr u32 SLAB_WORDS = 16;

// Writes word number `word` of the planes of classes 0 to `planes` - 1, which are `stride` planes
// apart. `class_of` takes a row and is below 256.
template <class ClassOf>
__device__ __forceinline__ void write_planes(ClassOf class_of, u32 word, u32 planes, u32 stride,
                                             u32 planes_in_slab, u32* out) {
    // Neighbouring threads take neighbouring rows. The order of bits is the same on both sides of
    // the product, and nothing else sees it.
    u32 slab = word / SLAB_WORDS;
    u32 row = slab * SLAB_ROWS + word % SLAB_WORDS;
    u32 digits[8] = {};  // Binary digit d of the classes of 32 rows.
#pragma unroll 1
    for (int quad = 0; quad < 8; ++quad) {
        u32 bytes = 0;
#pragma unroll
        for (int k = 0; k < 4; ++k, row += SLAB_WORDS) bytes |= class_of(row) << 8 * k;
#pragma unroll
        for (int d = 0; d < 8; ++d) digits[d] = digits[d] * 2 + (bytes >> d & 0x01010101u);
    }
    out += u64(slab) * planes_in_slab * SLAB_WORDS + word % SLAB_WORDS;
    for (u32 plane = 0; plane < planes; ++plane) {
        u32 members = ~0u;
#pragma unroll
        for (int d = 0; d < 8; ++d) members &= digits[d] ^ ((plane >> d & 1) - 1);
        out[u64(plane) * stride * SLAB_WORDS] = members;
    }
}

}  // namespace information
