// Stands in for `thrust::complex`, which is also CuPy's.
#pragma once

namespace thrust {

using ks::complex;

// These serve calls that name the namespace. Each inner call finds the type's own function.
#define KS_FORWARD(Result, name) \
    template <class KS_T> __device__ Result name(const complex<KS_T>& ks_z) { return name(ks_z); }
#ifndef real  // A common name for a type.
KS_FORWARD(KS_T, real)
#endif
KS_FORWARD(KS_T, imag)
KS_FORWARD(KS_T, abs)
KS_FORWARD(KS_T, arg)
KS_FORWARD(KS_T, norm)
KS_FORWARD(complex<KS_T>, conj)
KS_FORWARD(complex<KS_T>, sqrt)
KS_FORWARD(complex<KS_T>, exp)
KS_FORWARD(complex<KS_T>, log)
KS_FORWARD(complex<KS_T>, log10)
KS_FORWARD(complex<KS_T>, sin)
KS_FORWARD(complex<KS_T>, cos)
KS_FORWARD(complex<KS_T>, tan)
KS_FORWARD(complex<KS_T>, sinh)
KS_FORWARD(complex<KS_T>, cosh)
KS_FORWARD(complex<KS_T>, tanh)
#undef KS_FORWARD

template <class KS_T>
__device__ complex<KS_T> pow(const complex<KS_T>& ks_z, const complex<KS_T>& ks_w) {
    return pow(ks_z, ks_w);
}
template <class KS_T, class KS_U>
__device__ complex<KS_T> pow(const complex<KS_T>& ks_z, const KS_U& ks_w) {
    return pow(ks_z, complex<KS_T>(ks_w));
}
template <class KS_T> __device__ complex<KS_T> pow(const KS_T& ks_x, const complex<KS_T>& ks_w) {
    return pow(complex<KS_T>(ks_x), ks_w);
}

template <class KS_T>
__device__ complex<KS_T> polar(const KS_T& ks_radius, const KS_T& ks_angle = 0) {
    return {ks_radius * ::cos(ks_angle), ks_radius * ::sin(ks_angle)};
}

}  // namespace thrust
