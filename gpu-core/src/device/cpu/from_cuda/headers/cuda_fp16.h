// CUDA's half-precision types.
#pragma once

#define KS_ONE __half
#define KS_TWO __half2
#define KS_RAW_ONE __half_raw
#define KS_RAW_TWO __half2_raw
#define KS_NAME(before, after) before##half##after
#define KS_MANTISSA_BITS 10
#include "narrow_float.h"

typedef __half half, __nv_half, nv_half;
typedef __half2 half2, __nv_half2, nv_half2;

inline __half2 __half2half2(__half both) { return {both, both}; }

#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
