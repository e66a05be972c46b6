#include "expect.h"

// The reference values are those of SciPy.
__global__ void maths(int zero, int* verdict) {
    EXPECT(is_near(erfinv(zero + 1e-12), 8.86226925452758e-13));
    EXPECT(is_near(erfinv(zero + 0.3), 0.2724627147267544));
    EXPECT(is_near(erfinv(zero + -0.9), -1.1630871536766743));
    EXPECT(is_near(erfinv(zero + 0.999999), 3.458910737275499));
    EXPECT(is_near(erfcinv(zero + 1e-200), 21.374783049026263));
    EXPECT(is_near(erfcinv(zero + 0.2), 0.9061938024368232));
    EXPECT(is_near(erfcinv(zero + 1.7), -0.7328690779592171));
    EXPECT(is_near(erfcx(zero + -2.0), 108.94090438997797));
    EXPECT(is_near(erfcx(zero + 3.0), 0.17900115118138998));
    EXPECT(is_near(erfcx(zero + 40.0), 0.014100335983377815));
    EXPECT(is_near(normcdf(zero - 3.0), 0.0013498980316300933));
    EXPECT(is_near(normcdfinv(zero + 0.975), 1.959963984540054));
    EXPECT(is_near(sinpi(zero + 1.25), -0.7071067811865476));
    EXPECT(is_near(cospi(zero - 0.8), -0.8090169943749475));
    EXPECT(is_near(exp10(zero + 2.5), 316.2277660168379));
    EXPECT(is_near(rcbrt(zero + 5.0), 0.5848035476425731));

    const float half = zero + 0.5f, nan = NAN + zero;
    EXPECT(sinpi(zero + 1e9) == 0 && cospif(half) == 0 && cospi(zero + 3.0) == -1);
    EXPECT(is_near(rsqrtf(half), M_SQRT2, 1e-6) && is_near(norm3df(zero + 2, 3, 6), 7, 1e-6));
    const float sides[] = {zero + 2.f, 3, 6};
    EXPECT(is_near(normf(3, sides), 7, 1e-6) && is_near(rnormf(3, sides), 1 / 7.0, 1e-6));
    EXPECT(is_near(__expf(half), 1.6487213, 1e-5) && is_near(__powf(half, 3), 0.125, 1e-5));
    auto activation = sinf;
    activation = tanhf;
    EXPECT(is_near(activation(half), 0.46211716, 1e-6));
    EXPECT(abs(-3 * half) == 1.5f && sizeof(sqrt(half)) == 4 && sizeof(pow(half, half)) == 4);
    EXPECT(fminf(nan, half) == half && fmaxf(half, nan) == half && max(nan, half) == half);
    EXPECT(isnan(nan) && isinf(1 / (half - half)) && isfinite(half) && signbit(-half));
    EXPECT(__saturatef(3 * half) == 1 && __saturatef(-half) == 0 && __saturatef(nan) == 0);
    EXPECT(__float2int_rn(5 * half) == 2 && __float2int_ru(half) == 1 &&
           __float2int_rd(-half) == -1);
    EXPECT(__float2int_rz(1e20f * half) == INT_MAX && __float2uint_rz(-9 * half) == 0 &&
           __float2int_rn(nan) == 0);
    EXPECT(__float_as_uint(half) == 0x3f000000 && __hiloint2double(0x3fe00000 + zero, 0) == half);
    EXPECT((FLT_MIN + zero) * half > 0);

    // The square is 1 + 2^-11 + 2^-24, whose last term only a fused operation keeps.
    const float root = zero + 1 + 0x1p-12f, square = zero + 1 + 0x1p-11f;
    EXPECT(__fmaf_rn(root, root, -square) == 0x1p-24f && __fmul_rn(root, root) - square == 0);

    const float one = zero + 1, tiny = zero + 0x1p-60f;
    EXPECT(__fadd_ru(one, tiny) == 1 + FLT_EPSILON && __fadd_rd(one, tiny) == 1);
    EXPECT(__fsub_rz(one, tiny) == 1 - FLT_EPSILON / 2 && __fmul_ru(root, root) > square);
    EXPECT(__fdiv_ru(one, 3) > __fdiv_rd(one, 3) && __dsqrt_ru(2 * one) > __dsqrt_rz(2 * one));
    EXPECT(__dadd_rd(-one, -tiny) == -1 - DBL_EPSILON && __fmaf_ru(one, one, tiny) > 1);
    EXPECT(__fmaf_ieee_ru(one, one, tiny) > 1 && __fmaf_ieee_rn(one, one, tiny) == 1);
    EXPECT(__int2float_ru(16777217 + zero) == 16777218.f &&
           __int2float_rz(16777219 + zero) == 16777218.f);
    EXPECT(__double2float_ru(one + 1e-12) > 1 && __double2float_rd(one - 1e-12) < 1);
}
