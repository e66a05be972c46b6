// Checks a thread's local arrays and variables, as far as a front end declares them.

namespace ks_cpu {

static inline bool is_on_stack(const CheckedWorker& worker, uintptr_t address, size_t bytes) {
    auto bottom = reinterpret_cast<uintptr_t>(worker.stack->bottom),
         top = reinterpret_cast<uintptr_t>(worker.stack);
    return address - bottom < top - bottom && bytes <= top - address;
}

// A read is only faulted if every element that it touches is wholly unwritten, since copying a
// vector or an array that is filled in part does no harm.
static void track_local_bytes(CheckedWorker& worker, const LocalArray& array, size_t first,
                              size_t bytes, Access access) {
    if (is_write(access)) {
        for (size_t at = first; at < first + bytes; at++) array.written[at / 8] |= 1 << at % 8;
        return;
    }
    if (array.written[first / 8] >> first % 8 & 1 || access == Access::AtomicPeek ||
        worker.thread().allows_unwritten)
        return;
    auto* content = reinterpret_cast<const unsigned char*>(array.begin);
    const size_t element = array.element_bytes,
                 end = (first + bytes + element - 1) / element * element;
    for (size_t at = first - first % element; at < end; at++)
        if (array.written[at / 8] >> at % 8 & 1 || content[at] != UNWRITTEN_BYTE) return;
    WORD_FINDING(new_finding(worker, UNINITIALISED, culprit(worker), {}),
                 "uninitialised memory: %s of local `%s[%zu]`, which nothing has written",
                 noun(access), array.name, first / element);
}

// One written byte vouches for the whole variable, since a struct that is filled in part may be copied.
static void check_local_variables(CheckedWorker& worker, uintptr_t address, Access access) {
    ThreadState& thread = worker.thread();
    for (unsigned at = 0; at < thread.unwritten_count; at++) {
        Unwritten& variable = thread.unwritten[at];
        if (address - variable.begin >= variable.bytes) continue;
        if (!is_write(access) && (access == Access::AtomicPeek || thread.allows_unwritten)) return;
        auto* content = reinterpret_cast<const unsigned char*>(variable.begin);
        bool is_written = is_write(access);
        for (size_t byte = 0; byte < variable.bytes && !is_written; byte++)
            is_written = content[byte] != UNWRITTEN_BYTE;
        if (!is_written)
            WORD_FINDING(new_finding(worker, UNINITIALISED, culprit(worker), {}),
                         "uninitialised memory: %s of local `%s`, which nothing has written",
                         noun(access), variable.name);
        variable = thread.unwritten[--thread.unwritten_count];
        return;
    }
}

// The arrays that the user declares on the stack have unused memory on both sides.
static void check_local_arrays(CheckedWorker& worker, uintptr_t address, size_t bytes,
                               Access access) {
    ThreadState& thread = worker.thread();
    for (unsigned at = 0; at < thread.local_count && at < sizeof thread.locals / sizeof(LocalArray);
         at++) {
        const LocalArray& array = thread.locals[at];
        intptr_t offset = address - array.begin, size = array.bytes, element = array.element_bytes;
        if (offset < -LOCAL_MARGIN || offset >= size + LOCAL_MARGIN) continue;
        if (offset >= 0 && offset + intptr_t(bytes) <= size) {
            if (array.written) track_local_bytes(worker, array, offset, bytes, access);
            return;
        }
        if (offset >= 0 && offset < size) offset = size;
        stop(worker, culprit(worker), {},
             "out of bounds: %s of local `%s[%ld]`, in an array of %ld elements", noun(access),
             array.name, long(offset / element - (offset % element < 0)), long(size / element));
    }
}

// `initial` is null if the declaration writes nothing. The array has its margins and flags.
static void begin_local_array(void* array, const void* initial, size_t bytes, size_t element_bytes,
                              const char* name) {
    ThreadState& thread = checked(*running).thread();
    unsigned char* written =
        initial ? nullptr : static_cast<unsigned char*>(array) + bytes + LOCAL_MARGIN;
    if (initial)
        memmove(array, initial, bytes);
    else
        memset(array, UNWRITTEN_BYTE, bytes), memset(written, 0, local_flag_bytes(bytes));
    unsigned at = thread.local_count++;
    if (at < sizeof thread.locals / sizeof(LocalArray))
        thread.locals[at] = {reinterpret_cast<uintptr_t>(array), bytes, element_bytes, name,
                             written};
}

static void end_local_array() { checked(*running).thread().local_count--; }

// From here on, the variable may not be read before it is written.
static void watch_local(void* variable, size_t bytes, const char* name) {
    if (!running) return;
    ThreadState& thread = checked(*running).thread();
    // One that a jump may pass is never unwatched, so a loop may declare it again.
    check_local_variables(checked(*running), reinterpret_cast<uintptr_t>(variable), Access::Write);
    memset(variable, UNWRITTEN_BYTE, bytes);
    if (thread.unwritten_count < sizeof thread.unwritten / sizeof(Unwritten))
        thread.unwritten[thread.unwritten_count++] = {reinterpret_cast<uintptr_t>(variable), bytes,
                                                      name};
}

static void unwatch_local(const void* variable) {
    if (running)
        check_local_variables(checked(*running), reinterpret_cast<uintptr_t>(variable),
                              Access::Write);
}

}  // namespace ks_cpu
