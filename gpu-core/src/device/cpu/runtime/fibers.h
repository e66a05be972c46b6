// Stacks for threads that wait, and the switch between them.

#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>

#ifdef __APPLE__
#define KS_SWITCH ".private_extern _ks_switch\n_ks_switch:\n"
#else
#define KS_SWITCH ".globl ks_switch\n.hidden ks_switch\nks_switch:\n"
#endif

// Pushes the registers that a call preserves, stores the stack pointer in `*save`, and does the
// reverse with `resume`.
extern "C" __attribute__((visibility("hidden"))) void ks_switch(void** save, void* resume);

#if defined(__x86_64__)
asm(".text\n.p2align 4\n" KS_SWITCH
    "pushq %rbp\n pushq %rbx\n pushq %r12\n pushq %r13\n pushq %r14\n pushq %r15\n"
    "movq %rsp, (%rdi)\n movq %rsi, %rsp\n"
    "popq %r15\n popq %r14\n popq %r13\n popq %r12\n popq %rbx\n popq %rbp\n"
    "ret\n");
// The words of a suspended frame, and which of them is the return address.
constexpr int FRAME_WORDS = 8, RETURN_WORD = 6;
#elif defined(__aarch64__)
asm(".text\n.p2align 4\n" KS_SWITCH "sub sp, sp, #160\n"
    "stp x29, x30, [sp]\n stp x19, x20, [sp, #16]\n stp x21, x22, [sp, #32]\n"
    "stp x23, x24, [sp, #48]\n stp x25, x26, [sp, #64]\n stp x27, x28, [sp, #80]\n"
    "stp d8, d9, [sp, #96]\n stp d10, d11, [sp, #112]\n stp d12, d13, [sp, #128]\n"
    "stp d14, d15, [sp, #144]\n"
    "mov x2, sp\n str x2, [x0]\n mov sp, x1\n"
    "ldp x29, x30, [sp]\n ldp x19, x20, [sp, #16]\n ldp x21, x22, [sp, #32]\n"
    "ldp x23, x24, [sp, #48]\n ldp x25, x26, [sp, #64]\n ldp x27, x28, [sp, #80]\n"
    "ldp d8, d9, [sp, #96]\n ldp d10, d11, [sp, #112]\n ldp d12, d13, [sp, #128]\n"
    "ldp d14, d15, [sp, #144]\n"
    "add sp, sp, #160\n ret\n");
constexpr int FRAME_WORDS = 20, RETURN_WORD = 1;
#else
#error "the CPU device needs an x86-64 or AArch64 processor"
#endif

namespace ks_cpu {

// The header at the top of a stack, which grows down from it to a guard.
struct alignas(64) Stack {
    // A GPU thread has at most 512 KiB of local memory. Only touched pages cost anything.
    static constexpr size_t BYTES = 768 << 10, GUARD_BYTES = 64 << 10;

    Stack* next;
    char* bottom;
    bool has_guard;

    bool is_in_guard(const void* address) const {
        return uintptr_t(bottom) - uintptr_t(address) <= GUARD_BYTES;
    }

    // A frame that `ks_switch` resumes by entering `start`.
    void* prepare(void (*start)()) {
        void** frame = reinterpret_cast<void**>(this) - FRAME_WORDS;
        for (int word = 0; word < FRAME_WORDS; word++) frame[word] = nullptr;
        frame[RETURN_WORD] = reinterpret_cast<void*>(start);
        return frame;
    }
};

// The stacks that no launch is using.
class StackPool {
    static constexpr unsigned MOST_GUARDS = 16384;

    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    Stack* idle[2] = {};  // Without a guard, and with one.
    unsigned made = 0;

    Stack* make(bool needs_guard) {
        void* memory = mmap(nullptr, Stack::GUARD_BYTES + Stack::BYTES, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
        if (memory == MAP_FAILED) return nullptr;
        const unsigned number = __atomic_fetch_add(&made, 1, __ATOMIC_RELAXED);
        // A guard splits a mapping in two, and Linux allows a process only some 65,000 of them.
        const bool has_guard = needs_guard || number < MOST_GUARDS;
        if (has_guard && mprotect(memory, Stack::GUARD_BYTES, PROT_NONE) != 0) {
            munmap(memory, Stack::GUARD_BYTES + Stack::BYTES);
            return nullptr;
        }
#ifdef MADV_NOHUGEPAGE
        madvise(memory, Stack::GUARD_BYTES + Stack::BYTES, MADV_NOHUGEPAGE);
#endif
        char* bottom = static_cast<char*>(memory) + Stack::GUARD_BYTES;
        // Staggered tops keep the threads of a block out of each other's cache sets.
        size_t stagger = number % 199 * 5 * 64;
        Stack* stack =
            reinterpret_cast<Stack*>(bottom + Stack::BYTES - STACK_HEADROOM - stagger) - 1;
        stack->bottom = bottom, stack->has_guard = has_guard;
        return stack;
    }

public:
    // Returns null if memory has run out.
    Stack* take(bool needs_guard) {
        pthread_mutex_lock(&lock);
        Stack*& first = idle[needs_guard || !idle[false]];
        Stack* stack = first;
        if (stack) first = stack->next;
        pthread_mutex_unlock(&lock);
        return stack ? stack : make(needs_guard);
    }

    void give_back(Stack* const* stacks, unsigned count) {
        pthread_mutex_lock(&lock);
        while (count--) {
            Stack*& first = idle[stacks[count]->has_guard];
            stacks[count]->next = first, first = stacks[count];
        }
        pthread_mutex_unlock(&lock);
    }
};

static StackPool stack_pool;

}  // namespace ks_cpu
