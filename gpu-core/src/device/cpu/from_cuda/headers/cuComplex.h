// CUDA's complex numbers for C.
#pragma once

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define KS_COMPLEX(Complex, T, f)                                                              \
    inline Complex make_##Complex(T real, T imaginary) { return {real, imaginary}; }           \
    inline T cuCreal##f(Complex z) { return z.x; }                                             \
    inline T cuCimag##f(Complex z) { return z.y; }                                             \
    inline T cuCabs##f(Complex z) { return isnan(z.x) || isnan(z.y) ? NAN : hypot(z.x, z.y); } \
    inline Complex cuConj##f(Complex z) { return {z.x, -z.y}; }                                \
    inline Complex cuCadd##f(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; }          \
    inline Complex cuCsub##f(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; }          \
    inline Complex cuCmul##f(Complex a, Complex b) {                                           \
        return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};                                 \
    }                                                                                          \
    inline Complex cuCfma##f(Complex a, Complex b, Complex c) {                                \
        return cuCadd##f(cuCmul##f(a, b), c);                                                  \
    }                                                                                          \
    /* Scaling both first keeps the squares from overflowing. */                               \
    inline Complex cuCdiv##f(Complex a, Complex b) {                                           \
        T scale = 1 / (fabs(b.x) + fabs(b.y));                                                 \
        a = {a.x * scale, a.y * scale}, b = {b.x * scale, b.y * scale};                        \
        Complex product = cuCmul##f(a, cuConj##f(b));                                          \
        T norm = b.x * b.x + b.y * b.y;                                                        \
        return {product.x / norm, product.y / norm};                                           \
    }
KS_COMPLEX(cuFloatComplex, float, f)
KS_COMPLEX(cuDoubleComplex, double, )
#undef KS_COMPLEX

inline cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
inline cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) { return {z.x, z.y}; }
inline cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) { return {float(z.x), float(z.y)}; }
