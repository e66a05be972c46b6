// Ends a launch at an index that is out of range.

namespace ks_cpu {

// The records that the compilers' sanitisers pass to their handlers.
struct TypeDescriptor {
    unsigned short kind, width_and_sign;
    char name[];

    unsigned bits() const { return 1u << (width_and_sign >> 1); }
    // A handler gets a value in a word if it fits, and else its address.
    long long value(uintptr_t handle) const {
        if (bits() > 64) return *reinterpret_cast<const long long*>(handle);
        const unsigned spare = 64 - bits();
        return width_and_sign & 1 ? (long long)(handle << spare) >> spare : (long long)handle;
    }
};
struct SourceLocation {
    const char* file;
    unsigned line, column;
};
struct BadIndex {
    SourceLocation location;
    const TypeDescriptor *array, *index;
};

[[noreturn]] static void report_bad_index(Worker& worker, Party who, const BadIndex& record,
                                          uintptr_t index) {
    stop(worker, who, {}, "out of bounds: index %lld into an array of the type %s",
         record.index->value(index), record.array->name);
}

static void refuse_index(Block* block, unsigned thread, const void* untyped, size_t index) {
    Worker& worker = *static_cast<Worker*>(block);
    const BadIndex& record = *static_cast<const BadIndex*>(untyped);
    report_bad_index(
        worker,
        {"in", nullptr, record.location.file, record.location.line, thread, worker.block_rank},
        record, index);
}

// A bad index into a whole array gives a stand-in, so a search that runs past the end never stops.
static void note_stray_index(Block* block, unsigned thread, long long index, long long length) {
    constexpr unsigned MOST_IN_A_BLOCK = 1 << 20;
    Worker& worker = *static_cast<Worker*>(block);
    observer::stray(worker);
    if (worker.strays++ == 0) worker.first_stray = index, worker.first_stray_length = length;
    if (worker.strays > MOST_IN_A_BLOCK)
        stop(worker, party(worker, thread, "in", __builtin_return_address(0)), {},
             "out of bounds: index %lld is out of range for an array of %lld elements, and so were "
             "a million more after it",
             worker.first_stray, worker.first_stray_length);
}

}  // namespace ks_cpu
