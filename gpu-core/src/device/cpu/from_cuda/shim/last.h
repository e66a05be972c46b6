// What comes between the shim and a kernel's own source.

#undef offsetof
#define offsetof(type, member) __builtin_offsetof(type, member)

// Clang's `flatten` reaches only one call deep.
#if defined(KERNELSMITH_CHECKED) && defined(__clang__)
#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)
#define KS_END _Pragma("clang attribute pop")
#else
#define KS_END
#endif
