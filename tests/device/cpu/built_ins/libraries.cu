#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <float.h>
#include <math.h>
#include <math_constants.h>
#include <math_functions.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmath>
#include <cstdint>
#include <cuda/std/complex>
#include <cuda/std/limits>
#include <initializer_list>
#include <new>
#include <type_traits>

#include "expect.h"

struct Padded {
    char first;
    double second;
};

__global__ void libraries(int zero, int* verdict) {
    EXPECT(offsetof(Padded, second) == 8 && sizeof(std::uint64_t) == 8 &&
           std::sqrt(zero + 9.0) == 3);
    EXPECT(FLT_MANT_DIG == 24 && INT16_MAX == 32767 && abs(zero - 3) == 3);
    EXPECT(strlen("four" + zero) == 4 && CUDART_PI_F == float(M_PI) && isinf(CUDART_INF_F));
    EXPECT(std::is_same<float, decltype(exp(1.f))>::value &&
           cuda::std::numeric_limits<short>::max() == 32767);

    const cuDoubleComplex a = make_cuDoubleComplex(zero + 3, 4), b = make_cuDoubleComplex(1, -2);
    EXPECT(is_near(cuCabs(a), 5) && cuCreal(cuCmul(a, b)) == 11 &&
           cuCimag(cuCfma(a, b, cuConj(a))) == -6);
    EXPECT(is_near(cuCreal(cuCdiv(a, b)), -1) && is_near(cuCimag(cuCdiv(a, b)), 2));

    const cuda::std::complex<double> z(zero + 3, 4), root = cuda::std::sqrt(z);
    EXPECT(is_near(root.real(), 2) && is_near(root.imag(), 1) && cuda::std::norm(z) == 25);
    EXPECT(is_near((exp(log(z)) / z + 2.0).real(), 3) && z * conj(z) == 25.0);

    const __half two = __int2half_rn(zero + 2), nan = __ushort_as_half(0x7fff);
    const __half2 pair = __floats2half2_rn(zero + 1.5f, -4);
    EXPECT(__half2float(two * two + two / two - __hneg(two)) == 7 &&
           __half2int_rz(hsqrt(two)) == 1);
    EXPECT(__low2float(__hfma2(pair, pair, pair)) == 3.75f &&
           __high2float(__habs2(pair * __half2half2(two))) == 8);
    EXPECT(__hmax(nan, two) == two && __hisnan(__hmax_nan(nan, two)) && !__hne(nan, two) &&
           __hneu(nan, two));
    EXPECT(__hbgt2(__lowhigh2highlow(pair), __float2half2_rn(-5)) &&
           __low2float(__hlt2(pair, __half2half2(two))) == 1);
    EXPECT(__bfloat162float(__float2bfloat16(zero + 257.f) + __float2bfloat16(2)) == 258);

    __shared__ __half2 total;
    total = pair;
    atomicAdd(&total, pair), atomicAdd(&total.x, two);
    EXPECT(__half22float2(total).x == 5 && __half22float2(total).y == -8);
}
