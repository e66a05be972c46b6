// Makes each `volatile` access of a kernel a turn for the block's other threads.
//
// Kernels use `volatile` to wait for another thread, or to let a warp's lanes work in step without
// a barrier. In a plain loop the first would hang, and the second would go wrong. The compiler's
// thread sanitiser is the one way to be told of such accesses; its other calls do nothing here.

namespace ks_cpu {

#define KS_UNSEEN __attribute__((used, noinline, no_sanitize("thread")))

KS_UNSEEN static void take_turns(const void* at) {
    const bool is_local = size_t(at) - size_t(__builtin_frame_address(0)) < STACK_HEADROOM;
    if (is_local || at == &has_waited || at == &looping_thread || !block || block->threads == 1)
        return;
    const uint3 index = threadIdx;
    block->yield(block, has_waited ? block->current : looping_thread);
    threadIdx = index, has_waited = true;
}

#ifdef __APPLE__
#define KS_SANITISER(Result, name, ...)                      \
    Result ks_##name(__VA_ARGS__) __asm__("___tsan_" #name); \
    KS_UNSEEN Result ks_##name(__VA_ARGS__)
#else
#define KS_SANITISER(Result, name, ...)                     \
    Result ks_##name(__VA_ARGS__) __asm__("__tsan_" #name); \
    KS_UNSEEN Result ks_##name(__VA_ARGS__)
#endif

#define KS_ACCESSES(verb)                                         \
    KS_SANITISER(void, verb)                                      \
    {                                                             \
    }                                                             \
    KS_SANITISER(void, unaligned_##verb)                          \
    {                                                             \
    }                                                             \
    KS_SANITISER(void, volatile_##verb, const void* at)           \
    {                                                             \
        take_turns(at);                                           \
    }                                                             \
    KS_SANITISER(void, unaligned_volatile_##verb, const void* at) \
    {                                                             \
        take_turns(at);                                           \
    }
#define KS_SIZE(bytes) KS_ACCESSES(read##bytes) KS_ACCESSES(write##bytes)
KS_SIZE(1)
KS_SIZE(2)
KS_SIZE(4)
KS_SIZE(8)
KS_SIZE(16)
KS_SANITISER(void, init)
{
}
KS_SANITISER(void, read_range)
{
}
KS_SANITISER(void, write_range)
{
}
KS_SANITISER(void, vptr_read)
{
}
KS_SANITISER(void, vptr_update)
{
}

// Clang can be told to leave atomics alone, and GCC cannot.
#ifndef __clang__
#define KS_ATOMICS(bits, T)                                                               \
    KS_SANITISER(T, atomic##bits##_load, T* at)                                           \
    {                                                                                     \
        return __atomic_load_n(at, __ATOMIC_ACQUIRE);                                     \
    }                                                                                     \
    KS_SANITISER(void, atomic##bits##_store, T* at, T value)                              \
    {                                                                                     \
        __atomic_store_n(at, value, __ATOMIC_RELEASE);                                    \
    }                                                                                     \
    KS_SANITISER(T, atomic##bits##_fetch_add, T* at, T value)                             \
    {                                                                                     \
        return __atomic_fetch_add(at, value, __ATOMIC_ACQ_REL);                           \
    }                                                                                     \
    KS_SANITISER(bool, atomic##bits##_compare_exchange_weak, T* at, T* expected, T value) \
    {                                                                                     \
        return __atomic_compare_exchange_n(at, expected, value, true, __ATOMIC_ACQ_REL,   \
                                           __ATOMIC_ACQUIRE);                             \
    }
KS_ATOMICS(8, unsigned char)
KS_ATOMICS(16, unsigned short)
KS_ATOMICS(32, unsigned)
KS_ATOMICS(64, unsigned long long)
KS_SANITISER(void, atomic_thread_fence)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
KS_SANITISER(void, atomic_signal_fence)
{
}
#undef KS_ATOMICS
#endif

#undef KS_UNSEEN
#undef KS_SANITISER
#undef KS_ACCESSES
#undef KS_SIZE

}  // namespace ks_cpu
