// Integer division never traps on a GPU, so on x86-64 a kernel steps over a division that does.

#include <signal.h>

namespace ks_cpu {

// Hands a signal that no kernel caused to whoever handled it before.
static void pass_on(const struct sigaction& earlier, int number, siginfo_t* details, void* context) {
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
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(number, &action, earlier);
}

#ifdef __x86_64__

#ifdef __APPLE__
#define KS_REGISTER(context, lower, UPPER) static_cast<ucontext_t*>(context)->uc_mcontext->__ss.__##lower
#else
#define KS_REGISTER(context, lower, UPPER) static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_##UPPER]
#endif

static struct sigaction earlier_division_handler;

static void step_over_division(int number, siginfo_t* details, void* context) {
    if (!running) return pass_on(earlier_division_handler, number, details, context);
    auto& quotient = KS_REGISTER(context, rax, RAX);
    auto& remainder = KS_REGISTER(context, rdx, RDX);
    auto* code = reinterpret_cast<const unsigned char*>(KS_REGISTER(context, rip, RIP));

    unsigned bits = 32;
    for (; (*code & 0xfe) != 0xf6; code++) {
        if (*code == 0x66) bits = 16;
        if ((*code & 0xf8) == 0x48) bits = 64;
    }
    if (*code++ == 0xf6) bits = 8;
    unsigned mode = *code >> 6, base = *code & 7;
    bool is_signed = *code++ >> 3 & 1;
    if (mode != 3 && base == 4) base = *code++ & 7;
    code += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
    KS_REGISTER(context, rip, RIP) = reinterpret_cast<uintptr_t>(code);

    // The lowest integer over -1 wraps to itself. Anything else over zero has all bits set.
    unsigned long long ones = ~0ull >> (64 - bits);
    bool wraps = is_signed && (quotient & ones) == ones / 2 + 1;
    if (bits == 8) quotient = wraps ? 0x80 : 0xffff;
    else if (wraps) remainder = 0;
    else quotient = remainder = ones;
}

static void tolerate_division() { handle(SIGFPE, step_over_division, &earlier_division_handler); }

#else
static void tolerate_division() {}
#endif

}  // namespace ks_cpu
