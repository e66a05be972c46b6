// CUDA's keywords, and the types and constants that kernels use without an include.

#define KERNELSMITH_CPU 1
#define __CUDACC__ 1
#define __CUDACC_RTC__ 1

#define KS_INLINE inline __attribute__((always_inline))

// An inline kernel costs nothing unless it is launched, and then it merges with the thread loop.
#ifdef KERNELSMITH_CHECKED
#define __global__ inline
#else
#define __global__ KS_INLINE
#endif
#define __device__
#define __host__
#define __constant__ __attribute__((used))
#define __managed__ __attribute__((used))
// A block stays on one host thread from start to end.
#define __shared__ thread_local
#define __forceinline__ KS_INLINE
#define __noinline__
#define __inline_hint__
#define __grid_constant__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#ifndef __clang__
#define __builtin_assume(condition) ((void)0)
#endif

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long long uint64_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;

#define NULL __null
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define FLT_MAX __FLT_MAX__
#define FLT_MIN __FLT_MIN__
#define FLT_EPSILON __FLT_EPSILON__
#define DBL_MAX __DBL_MAX__
#define DBL_MIN __DBL_MIN__
#define DBL_EPSILON __DBL_EPSILON__
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295u
#define M_PI 3.14159265358979323846

extern "C" {
void* memcpy(void*, const void*, size_t);
void* memset(void*, int, size_t);
int printf(const char*, ...);
}

inline void* operator new(size_t, void* place) noexcept { return place; }

namespace ks_cpu {

// Keeps a parameter out of template deduction, so that arguments convert to it.
template <class T> struct Exactly { using Type = T; };
template <class T> struct Exactly<const T> { using Type = T; };
template <class T> struct Exactly<volatile T> { using Type = T; };
template <class T> using Plain = typename Exactly<T>::Type;

}  // namespace ks_cpu
