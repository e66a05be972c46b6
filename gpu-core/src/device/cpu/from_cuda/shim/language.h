// CUDA's keywords, and what NVRTC has built in of C's library.

#define KERNELSMITH_CPU 1
// What `__CUDA_ARCH__` is rewritten into where a source must be read as on a GPU: an H100's.
#define KS_CUDA_ARCH_ 900
#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __CUDA_ARCH_LIST__ 900
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0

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
#define __builtin_assume(condition) ((void)0)

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef long clock_t;
#undef NULL
#define NULL __null

extern "C" {
void* memcpy(void*, const void*, size_t);
void* memset(void*, int, size_t);
void* malloc(size_t);
void free(void*);
}

#ifndef KS_HAS_NEW
inline void* operator new(size_t, void* place) noexcept { return place; }
inline void* operator new[](size_t, void* place) noexcept { return place; }
#endif
inline void* operator new(size_t bytes) { return malloc(bytes); }
inline void* operator new[](size_t bytes) { return malloc(bytes); }
inline void operator delete(void* memory) noexcept { free(memory); }
inline void operator delete[](void* memory) noexcept { free(memory); }
inline void operator delete(void* memory, size_t) noexcept { free(memory); }
inline void operator delete[](void* memory, size_t) noexcept { free(memory); }

namespace ks_cpu {

// Keeps a parameter out of template deduction, so that arguments convert to it.
template <class T> struct Exactly {
    using Type = T;
};
template <class T> struct Exactly<const T> {
    using Type = T;
};
template <class T> struct Exactly<volatile T> {
    using Type = T;
};
template <class T> using Plain = typename Exactly<T>::Type;

// Room for a value that is copied in as bytes.
template <class T> struct Bytes {
    alignas(T) char bytes[sizeof(T)];
    KS_INLINE T& get() { return *reinterpret_cast<T*>(bytes); }
};

template <class T, T... positions> struct Sequence {};
#ifdef __clang__
template <int count> using Positions = __make_integer_seq<Sequence, int, count>;
#else
template <int count> using Positions = Sequence<int, __integer_pack(count)...>;
#endif

}  // namespace ks_cpu
