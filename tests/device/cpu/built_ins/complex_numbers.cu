#include <cupy/complex.cuh>
#include <thrust/complex.h>

#include "expect.h"

__device__ bool is_near(thrust::complex<double> z, double real, double imaginary) {
    return is_near(z.real(), real) && is_near(z.imag(), imaginary);
}

// The expected values are those of Python's `cmath`.
__global__ void complex_numbers(int zero, int* verdict) {
    thrust::complex<double> z(zero + 3, 0);
    z.imag(4);
    EXPECT(is_near(thrust::abs(z), 5) && thrust::norm(z) == 25 && z * thrust::conj(z) == 25.0);
    EXPECT(thrust::real(z) == 3 && imag(z) == 4 &&
           is_near(thrust::polar(5.0, thrust::arg(z)), 3, 4));
    EXPECT(is_near(thrust::pow(z, 2), -7, 24) && is_near(pow(z, 0.5), 2, 1));
    EXPECT(is_near(thrust::sqrt(z), 2.0, 1.0));
    EXPECT(is_near(thrust::exp(z), -13.128783081462158, -15.200784463067954));
    EXPECT(is_near(thrust::log(z), 1.6094379124341003, 0.9272952180016122));
    EXPECT(is_near(thrust::log10(z), 0.6989700043360187, 0.4027191962733731));
    EXPECT(is_near(thrust::sin(z), 3.853738037919377, -27.016813258003932));
    EXPECT(is_near(thrust::cos(z), -27.034945603074224, -3.851153334811777));
    EXPECT(is_near(thrust::sinh(z), -6.5481200409110025, -7.61923172032141));
    EXPECT(is_near(thrust::cosh(z), -6.580663040551157, -7.581552742746545));
    EXPECT(is_near(thrust::tan(z / 4.0), 0.26024326919223423, 0.946236344159839));
    EXPECT(is_near(thrust::tanh(z / 4.0), 1.0996851659404885, 0.46961468083273794));
    EXPECT(is_near(thrust::pow(z, z), -2.997990598421402, 0.6237845862790473));
    EXPECT(is_near(thrust::pow(2.0, z), -7.461496614688569, 2.885492725513448));
    EXPECT(is_near(tanh(z * 1000.0).real(), 1));

    complex<float> narrow = polar(2.f, 0.f * zero);
    narrow *= complex<float>(0, 1);
    EXPECT(1.f + narrow == complex<float>(1, 2) && complex<double>(narrow).imag() == 2);
}
