// Turns the calls of an instrumented kernel, which `shim/hook_table.h` lists, into the checker's events.

namespace ks_cpu {

#define CALLER __builtin_return_address(0)

template <Access access, size_t bytes, size_t alignment = bytes>
static void on_access(const void* at) {
    event::access(CALLER, at, bytes, alignment, access);
}

template <Access access> static void on_range(const void* at, size_t bytes) {
    event::access(CALLER, at, bytes, 1, access);
}

static void* on_copy(void* to, const void* from, size_t bytes) {
    event::access(CALLER, from, bytes, 1, Access::Read);
    event::access(CALLER, to, bytes, 1, Access::Write);
    return memmove(to, from, bytes);
}

static void* on_fill(void* to, int value, size_t bytes) {
    event::access(CALLER, to, bytes, 1, Access::Write);
    return memset(to, value, bytes);
}

static void on_load(void* to, const void* from, size_t bytes, size_t alignment, Access access) {
    event::access(CALLER, from, bytes, alignment, access);
    memcpy(to, from, bytes);
}

static void on_store(void* to, const void* from, size_t bytes, size_t alignment, Access access) {
    if (access > Access::VolatileWrite)
        event::update(CALLER, to, from, bytes, alignment, access);
    else
        event::access(CALLER, to, bytes, alignment, access);
    memcpy(to, from, bytes);
}

static void on_parameter(void* to, unsigned position, size_t bytes) {
    memcpy(to, running->parameters[position], bytes);
}

static void on_allow_unwritten(bool allows) {
    checked(*running).thread().allows_unwritten = allows;
}

static void on_bad_width(int width) {
    CheckedWorker& worker = checked(*running);
    worker.last_instruction = CALLER;
    stop(worker, culprit(worker), {}, "wrong shuffle width: %d is not a power of two from 1 to 32",
         width);
}

static void on_free(void* pointer) { deallocate(CALLER, pointer); }

// More of the sanitisers' records, beside those of `indices.h`.
struct BadDivision {
    SourceLocation location;
    const TypeDescriptor* type;
};
struct BadAlignment {
    SourceLocation location;
    const TypeDescriptor* type;
    unsigned char log_alignment;
};

static void on_bad_index(const BadIndex* record, uintptr_t value) {
    CheckedWorker& worker = checked(*running);
    worker.last_instruction = CALLER;
    report_bad_index(worker, culprit(worker), *record, value);
}

// The lowest integer over -1 may come here too, and wraps.
static void on_bad_division(const BadDivision* record, uintptr_t, uintptr_t divisor) {
    if (!running || record->type->value(divisor) != 0) return;
    CheckedWorker& worker = checked(*running);
    worker.last_instruction = CALLER;
    stop(worker, culprit(worker), {}, "division by zero: the divisor, of the type %s, is 0",
         record->type->name);
}

static void on_bad_alignment(const BadAlignment* record, uintptr_t address) {
    CheckedWorker& worker = checked(*running);
    worker.last_instruction = CALLER;
    if (is_on_stack(worker, address, 1)) return;
    report_misaligned(worker, *region_of(worker, address, 1, Access::Read), address,
                      size_t(1) << record->log_alignment);
}

#undef CALLER

}  // namespace ks_cpu

// Points a freshly loaded kernel's hooks at the checker.
KS_EXPORT void ks_install_hooks(void** table) {
#define KS_HOOK(name, ...) *table++ = reinterpret_cast<void*>(&__VA_ARGS__);
    KS_HOOKS
#undef KS_HOOK
}
