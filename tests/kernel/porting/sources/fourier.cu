// A direct discrete Fourier transform.
#include <cuComplex.h>
#include <math.h>

__global__ void fourier(const cuDoubleComplex* in, cuDoubleComplex* out, cuDoubleComplex scale) {
    int k = threadIdx.x, n = blockDim.x;
    cuDoubleComplex sum = make_cuDoubleComplex(0, 0);
    for (int t = 0; t < n; t++) {
        double s, c;
        sincos(-2 * M_PI * k * t / n, &s, &c);
        sum = cuCadd(sum, cuCmul(in[t], make_cuDoubleComplex(c, s)));
    }
    out[k] = cuCmul(sum, scale);
}
