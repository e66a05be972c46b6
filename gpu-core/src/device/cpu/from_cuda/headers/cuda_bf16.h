// CUDA's bfloat16 types.
#pragma once

#include "cuda_fp16.h"

#define KS_ONE __nv_bfloat16
#define KS_TWO __nv_bfloat162
#define KS_RAW_ONE __nv_bfloat16_raw
#define KS_RAW_TWO __nv_bfloat162_raw
#define KS_NAME(before, after) before##bfloat16##after
#define KS_MANTISSA_BITS 7
#include "narrow_float.h"

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

inline __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 both) { return {both, both}; }

#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
