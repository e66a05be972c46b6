// The functions that an instrumented kernel calls, in the order of `KS_HOOKS`.

namespace ks_cpu {

// A thread that keeps reading the same few addresses, and writes nothing, may be waiting. It lets
// the others run, and if memory stays as it is for long enough, it will wait for ever.
static void watch_for_spinning(CheckedWorker& worker, uintptr_t address, Access access) {
    constexpr unsigned TURN = 1024, PATIENCE = 1 << 28;
    ThreadState& thread = worker.thread();
    bool is_repeat = false;
    for (uintptr_t recent : thread.recent_reads) is_repeat |= recent == address;
    if (!is_repeat) {
        thread.recent_reads[thread.reads++ % 4] = address;
        return;
    }
    const unsigned weight = is_strong(access) ? 64 : 4;
    if ((worker.checker->futile_polls += weight) > PATIENCE)
        stop(worker, culprit(worker), {},
             "endless wait: a thread spins on memory that no running thread changes. Unless a "
             "launch is "
             "cooperative, a block cannot count on a later one having started");
    if ((thread.strain += weight) < TURN) return;
    thread.strain = 0, thread.has_spun = true;
    const void* instruction = worker.last_instruction;
    yield(&worker, worker.current);
    worker.last_instruction = instruction;
}

static void note_progress(CheckedWorker& worker) {
    worker.checker->futile_polls = worker.thread().strain = 0;
}

static inline bool is_on_stack(const CheckedWorker& worker, uintptr_t address, size_t bytes) {
    auto bottom = reinterpret_cast<uintptr_t>(worker.stack->bottom),
         top = reinterpret_cast<uintptr_t>(worker.stack);
    return address - bottom < top - bottom && bytes <= top - address;
}

static void check_memory(CheckedWorker& worker, uintptr_t address, size_t bytes, size_t alignment,
                         Access access) {
    if (is_write(access)) observer::pause(worker);
    const Region* region = &region_of(worker, address, bytes, access);
    if (address % alignment && region->kind != Region::Constants)
        report_misaligned(worker, *region, address, alignment);
    if (is_write(access)) {
        if (region->written) memset(region->written + (address - region->begin), 1, bytes);
        if (is_strong(access)) note_release(worker);
        if (access <= Access::VolatileWrite) note_progress(worker);
    } else {
        if (region->can_race) {
            // While others run, the list of regions may move.
            size_t position = region - worker.regions.items;
            watch_for_spinning(worker, address, access);
            region = worker.regions.items + position;
        }
        if (region->written && access != Access::AtomicPeek)
            check_written(worker, *region, address, bytes, access);
    }
    if (region->can_race) check_races(worker, *region, address, bytes, access);
}

static inline void check(const void* pointer, size_t bytes, size_t alignment, Access access,
                         const void* instruction) {
    // A library's initialisers run outside any launch.
    if (!running || bytes == 0) return;
    CheckedWorker& worker = checked(*running);
    auto address = reinterpret_cast<uintptr_t>(pointer);
    if (address - worker.indices_begin < worker.indices_bytes && !is_write(access)) return;
    if (address - reinterpret_cast<uintptr_t>(static_cast<Block*>(&worker)) < sizeof(Block) &&
        !is_write(access))
        return;
    worker.last_instruction = instruction;
    if (!is_on_stack(worker, address, bytes))
        return check_memory(worker, address, bytes, alignment, access);
    if (worker.thread().local_count) check_local_arrays(worker, address, bytes, access);
    if (worker.thread().unwritten_count) check_local_variables(worker, address, access);
}

#define CALLER __builtin_return_address(0)

template <Access access, size_t bytes, size_t alignment = bytes>
static void on_access(const void* at) {
    check(at, bytes, alignment, access, CALLER);
}

template <Access access> static void on_range(const void* at, size_t bytes) {
    check(at, bytes, 1, access, CALLER);
}

static void* on_copy(void* to, const void* from, size_t bytes) {
    check(from, bytes, 1, Access::Read, CALLER);
    check(to, bytes, 1, Access::Write, CALLER);
    return memmove(to, from, bytes);
}

static void* on_fill(void* to, int value, size_t bytes) {
    check(to, bytes, 1, Access::Write, CALLER);
    return memset(to, value, bytes);
}

static void on_load(void* to, const void* from, size_t bytes, size_t alignment, Access access) {
    check(from, bytes, alignment, access, CALLER);
    memcpy(to, from, bytes);
}

static void on_store(void* to, const void* from, size_t bytes, size_t alignment, Access access) {
    CheckedWorker& worker = checked(*running);
    // An atomic has loaded from `to` just now, so that can be read. If it changes nothing, it is a poll.
    if (access > Access::VolatileWrite) {
        if (memcmp(to, from, bytes) != 0)
            note_progress(worker);
        else if (access != Access::AtomicExchange)
            return;
    }
    check(to, bytes, alignment, access, CALLER);
    memcpy(to, from, bytes);
}

static void on_fence(bool spans_device) {
    note_fence(checked(*running), spans_device ? DEVICE_SCOPE : BLOCK_SCOPE);
}

static void on_parameter(void* to, unsigned position, size_t bytes) {
    memcpy(to, running->parameters[position], bytes);
}

static void on_allow_unwritten(bool allows) {
    checked(*running).thread().allows_unwritten = allows;
}

// `initial` is null if the declaration writes nothing.
static void on_local_array(void* array, const void* initial, size_t bytes, size_t element_bytes,
                           const char* name) {
    ThreadState& thread = checked(*running).thread();
    unsigned char* written =
        initial ? nullptr : static_cast<unsigned char*>(array) + bytes + LOCAL_MARGIN;
    if (initial)
        memcpy(array, initial, bytes);
    else
        memset(array, UNWRITTEN_BYTE, bytes), memset(written, 0, local_flag_bytes(bytes));
    unsigned at = thread.local_count++;
    if (at < sizeof thread.locals / sizeof(LocalArray))
        thread.locals[at] = {reinterpret_cast<uintptr_t>(array), bytes, element_bytes, name,
                             written};
}

static void on_local_array_end() { checked(*running).thread().local_count--; }

static void on_watch(void* variable, size_t bytes, const char* name) {
    if (!running) return;
    ThreadState& thread = checked(*running).thread();
    memset(variable, UNWRITTEN_BYTE, bytes);
    if (thread.unwritten_count < sizeof thread.unwritten / sizeof(Unwritten))
        thread.unwritten[thread.unwritten_count++] = {reinterpret_cast<uintptr_t>(variable), bytes,
                                                      name};
}

static void on_unwatch(const void* variable) {
    if (running)
        check_local_variables(checked(*running), reinterpret_cast<uintptr_t>(variable),
                              Access::Write);
}

static void on_bad_width(int width) {
    CheckedWorker& worker = checked(*running);
    worker.last_instruction = CALLER;
    stop(worker, culprit(worker), {}, "wrong shuffle width: %d is not a power of two from 1 to 32",
         width);
}

static void* on_allocate(size_t bytes) {
    CheckedWorker& worker = checked(*running);
    uintptr_t address = worker.checker->survey.allocate(bytes ? bytes : 1);
    // Even if the first access to it is an overrun, no other array is blamed.
    if (address) adopt_allocation(worker, address, 1);
    return reinterpret_cast<void*>(address);
}

static void on_free(void* pointer) {
    CheckedWorker& worker = checked(*running);
    auto address = reinterpret_cast<uintptr_t>(pointer);
    observer::pause(worker);
    worker.last_instruction = CALLER;
    if (!pointer) return;
    Checker& checker = *worker.checker;
    Region& freed = checker.freed[checker.frees++ % 16];
    if (!checker.survey.find_allocation(address, &freed) || !checker.survey.free(address))
        stop(worker, culprit(worker), {},
             "bad free: the pointer did not come from `malloc`, or has been freed already");
    checker.shadow.forget(freed.begin, freed.end);
    for (Region& region : worker.regions) {
        if (region.kind != Region::Elsewhere || region.begin != address) continue;
        region = worker.regions.items[--worker.regions.size];
        break;
    }
    worker.last_region = 0;
}

// The records that -fsanitize=bounds and -fsanitize=alignment pass to their handlers.
struct TypeDescriptor {
    unsigned short kind, width_and_sign;
    char name[];
};
struct SourceLocation {
    const char* file;
    unsigned line, column;
};
struct BadIndex {
    SourceLocation location;
    const TypeDescriptor *array, *index;
};
struct BadAlignment {
    SourceLocation location;
    const TypeDescriptor* type;
    unsigned char log_alignment;
};

static void on_bad_index(const BadIndex* record, uintptr_t value) {
    CheckedWorker& worker = checked(*running);
    worker.last_instruction = CALLER;
    unsigned bits = 1u << (record->index->width_and_sign >> 1), spare = bits < 64 ? 64 - bits : 0;
    bool is_signed = record->index->width_and_sign & 1;
    long long index = is_signed ? (long long)(value << spare) >> spare : (long long)value;
    stop(worker, culprit(worker), {}, "out of bounds: index %lld into an array of the type %s",
         index, record->array->name);
}

static void on_bad_alignment(const BadAlignment* record, uintptr_t address) {
    CheckedWorker& worker = checked(*running);
    worker.last_instruction = CALLER;
    if (is_on_stack(worker, address, 1)) return;
    report_misaligned(worker, region_of(worker, address, 1, Access::Read), address,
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

// Returns null if memory has run out.
KS_EXPORT Checker* ks_new_checker(const Survey* survey) {
    auto* checker = static_cast<Checker*>(calloc(1, sizeof(Checker)));
    if (!checker) return nullptr;
    checker->survey = *survey, checker->clock = 1;
    pthread_mutex_init(&checker->lock, nullptr);
    for (pthread_cond_t& condition : checker->turn_has_passed)
        pthread_cond_init(&condition, nullptr);
    return checker;
}

KS_EXPORT void ks_free_checker(Checker* checker) {
    checker->shadow.release(), checker->releases.release();
    pthread_mutex_destroy(&checker->lock);
    for (pthread_cond_t& condition : checker->turn_has_passed) pthread_cond_destroy(&condition);
    free(checker);
}
