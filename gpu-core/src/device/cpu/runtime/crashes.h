// Ends a launch, and not the process, when the processor refuses one of a kernel's instructions.

namespace ks_cpu {

static struct sigaction earlier_crash_handlers[NSIG];

// Runs on the host thread's own stack.
[[noreturn]] static void report_crash() {
    Worker& worker = *running;
    const Crash& crash = worker.crash;
    // Reports look just before an address, as that of a return is after its call.
    const Party who =
        observer::running_thread(worker, static_cast<const char*>(crash.instruction) + 1);
    const bool is_access = crash.signal == SIGSEGV || crash.signal == SIGBUS;
    if (is_access && worker.stack->is_in_guard(crash.address))
        stop(worker, who, {},
             "stack overflow: a thread has some %zu KiB for its calls and local arrays",
             Stack::BYTES >> 10);
    if (is_access)
        stop(worker, who, {},
             "crash: the processor refused an access at or after this line (signal %d, address %p)",
             crash.signal, crash.address);
    stop(worker, who, {},
         "crash: the kernel reached a trap, which a compiler puts where C++ leaves the behaviour "
         "undefined (signal %d)",
         crash.signal);
}

// Does little, since the stack for signals may be another's, and small.
static void catch_crash(int number, siginfo_t* details, void* context) {
    const bool was_sent = details->si_code < 0 || details->si_code == SI_USER;
    if (!running || was_sent)
        return pass_on(earlier_crash_handlers[number], number, details, context);
    running->crash = {number, details->si_addr, interrupted_instruction(context)};
    continue_in(context, report_crash, running->home);
}

static void catch_crashes() {
    const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP};
    for (int number : numbers) handle(number, catch_crash, &earlier_crash_handlers[number]);
}

// A thread whose stack has overflowed needs another for the handler. Rust's threads have one.
static void lend_signal_stack(Worker& worker) {
    stack_t stack = {};
    if (sigaltstack(nullptr, &stack) != 0 || !(stack.ss_flags & SS_DISABLE)) return;
    stack.ss_sp = worker.signal_stack, stack.ss_size = sizeof worker.signal_stack,
    stack.ss_flags = 0;
    sigaltstack(&stack, nullptr);
}

static void take_back_signal_stack(Worker& worker) {
    stack_t stack = {};
    if (sigaltstack(nullptr, &stack) != 0 || stack.ss_sp != worker.signal_stack) return;
    stack.ss_flags = SS_DISABLE;
    sigaltstack(&stack, nullptr);
}

}  // namespace ks_cpu
