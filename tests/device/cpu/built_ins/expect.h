#pragma once

// `verdict[0]` becomes the last line whose expectation fails, and `verdict[1]` counts them all.
// Arguments that add `zero`, which only the launch knows, are computed at run time.
#define EXPECT(...) (atomicAdd(verdict + 1, 1), (__VA_ARGS__) ? 0 : atomicMax(verdict, __LINE__))

// False for NaN.
__device__ inline bool is_near(double found, double expected, double tolerance = 1e-13) {
    return fabs(found - expected) <= tolerance * fabs(expected);
}
