// Integer division never traps on a GPU, so on x86-64 a kernel steps over a division that does.

namespace ks_cpu {

#ifdef __x86_64__

static struct sigaction earlier_division_handler;

static void step_over_division(int number, siginfo_t* details, void* context) {
    if (!running) return pass_on(earlier_division_handler, number, details, context);
    auto& quotient = KS_REGISTER(context, rax, RAX);
    auto& remainder = KS_REGISTER(context, rdx, RDX);
    auto* code = static_cast<const unsigned char*>(interrupted_instruction(context));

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
    if (bits == 8)
        quotient = wraps ? 0x80 : 0xffff;
    else if (wraps)
        remainder = 0;
    else
        quotient = remainder = ones;
}

static void tolerate_division() { handle(SIGFPE, step_over_division, &earlier_division_handler); }

#else
static void tolerate_division() {}
#endif

}  // namespace ks_cpu
