// CUDA's vector types, with its sizes and alignments.

#define KS_VECTORS(name, T)                                                       \
    struct name##1 { T x; };                                                      \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                            \
    struct name##3 { T x, y, z; };                                                \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
    KS_INLINE name##1 make_##name##1(T x) { return {x}; }                         \
    KS_INLINE name##2 make_##name##2(T x, T y) { return {x, y}; }                 \
    KS_INLINE name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }         \
    KS_INLINE name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

KS_VECTORS(char, signed char)
KS_VECTORS(uchar, unsigned char)
KS_VECTORS(short, short)
KS_VECTORS(ushort, unsigned short)
KS_VECTORS(int, int)
KS_VECTORS(uint, unsigned)
KS_VECTORS(long, long)
KS_VECTORS(ulong, unsigned long)
KS_VECTORS(longlong, long long)
KS_VECTORS(ulonglong, unsigned long long)
KS_VECTORS(float, float)
KS_VECTORS(double, double)
#undef KS_VECTORS

// From CUDA 13 on, four 64-bit numbers name their alignment.
#define KS_ALIGNED(name, T, bytes)                                               \
    struct alignas(bytes) name##4_##bytes##a { T x, y, z, w; };                  \
    KS_INLINE name##4_##bytes##a make_##name##4_##bytes##a(T x, T y, T z, T w) { \
        return {x, y, z, w};                                                     \
    }
#define KS_VECTORS(name, T) \
    KS_ALIGNED(name, T, 16) \
    KS_ALIGNED(name, T, 32)
KS_VECTORS(long, long)
KS_VECTORS(ulong, unsigned long)
KS_VECTORS(longlong, long long)
KS_VECTORS(ulonglong, unsigned long long)
KS_VECTORS(double, double)
#undef KS_VECTORS
#undef KS_ALIGNED

struct dim3 {
    unsigned x, y, z;
    KS_INLINE constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    KS_INLINE constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
    KS_INLINE constexpr operator uint3() const { return {x, y, z}; }
};
