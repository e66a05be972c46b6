// Prices of European calls. The build chooses the precision, with -Dreal=float or -Dreal=double.
#include <cmath>

__host__ __device__ inline real normal_cdf(real d) {
    return real(0.5) * std::erfc(-d * real(M_SQRT1_2));
}

extern "C" __global__ void BlackScholes(real* call, const real* spot, real strike, real rate,
                                        real volatility, real years) {
    const real S = spot[threadIdx.x], spread = volatility * std::sqrt(years);
    const real d1 = (std::log(S / strike) + rate * years) / spread + spread / 2;
    call[threadIdx.x] =
        S * normal_cdf(d1) - strike * std::exp(-rate * years) * normal_cdf(d1 - spread);
}
