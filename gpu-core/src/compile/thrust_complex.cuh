// Stands in for `thrust::complex`, which is also CuPy's.
#pragma once

namespace thrust {

using ks::complex;

// These serve calls that name the namespace. Each inner call finds the type's own function.
#define KS_FORWARD(Result, name) \
    template <class T> __device__ Result name(const complex<T>& z) { return name(z); }
KS_FORWARD(T, real)
KS_FORWARD(T, imag)
KS_FORWARD(T, abs)
KS_FORWARD(T, arg)
KS_FORWARD(T, norm)
KS_FORWARD(complex<T>, conj)
KS_FORWARD(complex<T>, sqrt)
KS_FORWARD(complex<T>, exp)
KS_FORWARD(complex<T>, log)
KS_FORWARD(complex<T>, log10)
KS_FORWARD(complex<T>, sin)
KS_FORWARD(complex<T>, cos)
KS_FORWARD(complex<T>, tan)
KS_FORWARD(complex<T>, sinh)
KS_FORWARD(complex<T>, cosh)
KS_FORWARD(complex<T>, tanh)
#undef KS_FORWARD

template <class T> __device__ complex<T> pow(const complex<T>& z, const complex<T>& w) {
    return pow(z, w);
}
template <class T, class U> __device__ complex<T> pow(const complex<T>& z, const U& w) {
    return pow(z, complex<T>(w));
}
template <class T> __device__ complex<T> pow(const T& x, const complex<T>& w) {
    return pow(complex<T>(x), w);
}

template <class T> __device__ complex<T> polar(const T& radius, const T& angle = 0) {
    return {radius * ::cos(angle), radius * ::sin(angle)};
}

}  // namespace thrust
