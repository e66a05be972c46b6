// Each function that the compiler's instrumentation or the shim calls, and the checker's for it.
#define KS_SIZED_HOOKS(bytes)                                                                 \
    KS_HOOK(__tsan_read##bytes, on_access<Access::Read, bytes>)                               \
    KS_HOOK(__tsan_write##bytes, on_access<Access::Write, bytes>)                             \
    KS_HOOK(__tsan_volatile_read##bytes, on_access<Access::VolatileRead, bytes>)              \
    KS_HOOK(__tsan_volatile_write##bytes, on_access<Access::VolatileWrite, bytes>)            \
    KS_HOOK(__tsan_unaligned_read##bytes, on_access<Access::Read, bytes, 1>)                  \
    KS_HOOK(__tsan_unaligned_write##bytes, on_access<Access::Write, bytes, 1>)                \
    KS_HOOK(__tsan_unaligned_volatile_read##bytes, on_access<Access::VolatileRead, bytes, 1>) \
    KS_HOOK(__tsan_unaligned_volatile_write##bytes, on_access<Access::VolatileWrite, bytes, 1>)
#define KS_HOOKS                                               \
    KS_SIZED_HOOKS(1)                                          \
    KS_SIZED_HOOKS(2)                                          \
    KS_SIZED_HOOKS(4)                                          \
    KS_SIZED_HOOKS(8)                                          \
    KS_SIZED_HOOKS(16)                                         \
    KS_HOOK(__tsan_read_range, on_range<Access::Read>)         \
    KS_HOOK(__tsan_write_range, on_range<Access::Write>)       \
    KS_HOOK(__tsan_vptr_read, on_access<Access::Read, 8>)      \
    KS_HOOK(__tsan_vptr_update, on_access<Access::Write, 8>)   \
    KS_HOOK(memcpy, on_copy)                                   \
    KS_HOOK(memmove, on_copy)                                  \
    KS_HOOK(memset, on_fill)                                   \
    KS_HOOK(__tsan_memcpy, on_copy)                            \
    KS_HOOK(__tsan_memmove, on_copy)                           \
    KS_HOOK(__tsan_memset, on_fill)                            \
    KS_HOOK(malloc, allocate)                                  \
    KS_HOOK(free, on_free)                                     \
    KS_HOOK(__ubsan_handle_out_of_bounds, on_bad_index)        \
    KS_HOOK(__ubsan_handle_type_mismatch_v1, on_bad_alignment) \
    KS_HOOK(__ubsan_handle_divrem_overflow, on_bad_division)   \
    KS_HOOK(ks_cpu_load, on_load)                              \
    KS_HOOK(ks_cpu_store, on_store)                            \
    KS_HOOK(ks_cpu_fence, event::fence)                        \
    KS_HOOK(ks_cpu_narrow, event::narrow)                      \
    KS_HOOK(ks_cpu_begin_copy, event::begin_copy)              \
    KS_HOOK(ks_cpu_commit_copies, event::commit_copies)        \
    KS_HOOK(ks_cpu_await_copies, event::await_copies)          \
    KS_HOOK(ks_cpu_parameter, on_parameter)                    \
    KS_HOOK(ks_cpu_allow_unwritten, on_allow_unwritten)        \
    KS_HOOK(ks_cpu_bad_width, on_bad_width)                    \
    KS_HOOK(ks_cpu_watch, watch_local)                         \
    KS_HOOK(ks_cpu_unwatch, unwatch_local)                     \
    KS_HOOK(ks_cpu_local_array, begin_local_array)             \
    KS_HOOK(ks_cpu_local_array_end, end_local_array)
