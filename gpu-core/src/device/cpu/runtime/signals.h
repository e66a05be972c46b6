// Handling signals on behalf of kernels, without taking them from the rest of the process.

#include <signal.h>

namespace ks_cpu {

// Hands a signal that no kernel caused to whoever handled it before.
static void pass_on(const struct sigaction& earlier, int number, siginfo_t* details,
                    void* context) {
    if (earlier.sa_flags & SA_SIGINFO) {
        earlier.sa_sigaction(number, details, context);
    } else if (earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN) {
        earlier.sa_handler(number);
    } else {
        sigaction(number, &earlier, nullptr);
        raise(number);
    }
}

static void handle(int number, void (*handler)(int, siginfo_t*, void*), struct sigaction* earlier) {
    struct sigaction action = {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    sigaction(number, &action, earlier);
}

#ifdef __APPLE__
#define KS_REGISTER(context, lower, UPPER) \
    static_cast<ucontext_t*>(context)->uc_mcontext->__ss.__##lower
#else
#define KS_REGISTER(context, lower, UPPER) \
    static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_##UPPER]
#endif

static const void* interrupted_instruction(void* context) {
#if defined(__x86_64__)
    return reinterpret_cast<const void*>(KS_REGISTER(context, rip, RIP));
#elif defined(__APPLE__)
    return reinterpret_cast<const void*>(KS_REGISTER(context, pc, PC));
#else
    return reinterpret_cast<const void*>(static_cast<ucontext_t*>(context)->uc_mcontext.pc);
#endif
}

// Makes the interrupted thread go on in `function`, on the unused stack below `in_use`.
static void continue_in(void* context, void (*function)(), void* in_use) {
    constexpr uintptr_t RED_ZONE = 128;
    const uintptr_t top = (reinterpret_cast<uintptr_t>(in_use) - RED_ZONE) & -16,
                    start = reinterpret_cast<uintptr_t>(function);
#if defined(__x86_64__)
    // A call would have pushed an address.
    KS_REGISTER(context, rsp, RSP) = top - sizeof(void*), KS_REGISTER(context, rip, RIP) = start;
#elif defined(__APPLE__)
    KS_REGISTER(context, sp, SP) = top, KS_REGISTER(context, pc, PC) = start;
#else
    auto& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
    registers.sp = top, registers.pc = start;
#endif
}

}  // namespace ks_cpu
