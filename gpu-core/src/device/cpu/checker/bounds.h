// Finds the array that an access belongs to, and checks its bounds, alignment and initialisation.

namespace ks_cpu {

// An element as a message names it.
struct Place {
    char text[200];

    Place(const Region& region, intptr_t offset, size_t access_bytes) {
        intptr_t element = region.element_bytes ? region.element_bytes : access_bytes;
        long long index = offset / element - (offset % element < 0);
        const char* format = region.kind == Region::Shared && !region.name
                                 ? "element %2$lld of dynamic shared memory%1$.0s"
                             : region.kind == Region::Shared  ? "shared `%1$.99s[%2$lld]`"
                             : region.kind == Region::Scratch ? "scratch `%1$.99s[%2$lld]`"
                             : region.kind == Region::Elsewhere
                                 ? "element %2$lld of an allocation%1$.0s"
                                 : "`%1$.99s[%2$lld]`";
        snprintf(text, sizeof text, format, region.name ? region.name : "", index);
    }
};

// How far outside `region` an address lies, if it is an index into it. An unsigned 32-bit index
// that went below zero lands far away, but counts as near.
static uintptr_t distance(const Region& region, uintptr_t address, size_t bytes) {
    auto from = [&](uintptr_t at) {
        return at < region.begin ? region.begin - at : at > region.end ? at - region.end : 0;
    };
    uintptr_t direct = from(address),
              wrapped =
                  from(address - ((region.element_bytes ? region.element_bytes : bytes) << 32));
    return direct < wrapped ? direct : wrapped;
}

// A read just outside one of our arrays gets the zeros that `heap.rs` puts there. A loop that waits
// for them to change must still end.
static bool is_harmless(Checker& checker, const Region& region, uintptr_t address, size_t bytes) {
    constexpr uintptr_t MARGIN = 1024, MOST_STRAY_READS = 1 << 20;
    return region.kind == Region::Parameter && region.written && address >= region.begin - MARGIN &&
           address + bytes <= region.end + MARGIN && checker.stray_reads++ < MOST_STRAY_READS;
}

// It returns only if the launch `may_go_on`, and can.
static void report_stray(CheckedWorker& worker, uintptr_t address, size_t bytes, Access access,
                         bool may_go_on) {
    for (const Region& freed : worker.checker->freed)
        if (freed.holds(address, 1))
            stop(worker, culprit(worker), {},
                 "use after free: %s of memory that the kernel has freed", noun(access));

    const Region* nearest = nullptr;
    uintptr_t least = uintptr_t(1) << 35;
    for (const Region& region : worker.regions) {
        if (region.kind >= Region::Constants) continue;
        // Dynamic shared memory of no size is only meant if it is very close.
        bool is_absent = region.kind == Region::Shared && region.begin == region.end;
        uintptr_t away = distance(region, address, bytes);
        if (away < least && !(is_absent && away > MAX_SHARED_BYTES))
            least = away, nearest = &region;
    }
    if (!nearest)
        stop(worker, culprit(worker), {},
             "out of bounds: %s through a %s pointer, at the address 0x%llx", noun(access),
             address < 1 << 20 ? "null" : "wild", (unsigned long long)address);

    // An access that starts inside is named by its first element outside.
    intptr_t offset = (nearest->holds(address, 1) ? nearest->end : address) - nearest->begin;
    size_t element = nearest->element_bytes ? nearest->element_bytes : bytes,
           size = nearest->end - nearest->begin;
    static const char IN_ELEMENTS[] = "out of bounds: %s of %s, in an array of %zu elements";
    if (may_go_on && is_harmless(*worker.checker, *nearest, address, bytes)) {
        WORD_FINDING(new_finding(worker, "out of bounds", culprit(worker), {}), IN_ELEMENTS,
                     noun(access), Place(*nearest, offset, bytes).text, size / element);
        return;
    }
    if (nearest->element_bytes)
        stop(worker, culprit(worker), {}, IN_ELEMENTS, noun(access),
             Place(*nearest, offset, bytes).text, size / element);
    stop(worker, culprit(worker), {},
         "out of bounds: %s of %s, in an array of %zu bytes (%zu elements of %zu)", noun(access),
         Place(*nearest, offset, bytes).text, size, size / element, element);
}

// A pointer that was stored in memory may lead to an array that this launch was not given.
static bool adopt_allocation(CheckedWorker& worker, uintptr_t address, size_t bytes) {
    Region found;
    if (!worker.checker->survey.find_allocation(address, &found)) return false;
    for (const Region& region : worker.regions)
        if (region.begin < found.end && found.begin <= region.end) return false;
    if (!worker.regions.push(found)) run_out_of_memory(worker);
    return found.holds(address, bytes);
}

__attribute__((noinline)) static Region* search_regions(CheckedWorker& worker, uintptr_t address,
                                                        size_t bytes, Access access,
                                                        bool may_go_on) {
    const Region* read_only = nullptr;
    for (Region& region : worker.regions) {
        if (region.kind == Region::Variable && region.holds(address, 1) &&
            !region.holds(address, bytes))
            report_stray(worker, address, bytes, access, false);
        if (!region.holds(address, bytes)) continue;
        if (region.is_writable || !is_write(access)) {
            // The library's image holds its variables too, which must be looked for first.
            if (region.kind != Region::Constants)
                worker.last_region = &region - worker.regions.items;
            return &region;
        }
        if (!read_only) read_only = &region;
    }
    if (read_only && read_only->kind != Region::Constants)
        stop(worker, culprit(worker), {}, "write to read-only memory: %s of %s, which %s",
             noun(access), Place(*read_only, address - read_only->begin, bytes).text,
             read_only->kind == Region::Variable ? "is `__constant__`" : "Rust passes as `&[T]`");
    if (read_only)
        stop(worker, culprit(worker), {},
             "write to read-only memory: %s of a constant, or past a `__device__` variable",
             noun(access));
    if (adopt_allocation(worker, address, bytes)) return worker.regions.end() - 1;
    return report_stray(worker, address, bytes, access, may_go_on), nullptr;
}

// Null for a stray access after which the launch `may_go_on`.
static inline Region* region_of(CheckedWorker& worker, uintptr_t address, size_t bytes,
                                Access access, bool may_go_on = false) {
    Region& last = worker.regions.items[worker.last_region];
    if (last.holds(address, bytes) && (last.is_writable || !is_write(access))) return &last;
    return search_regions(worker, address, bytes, access, may_go_on);
}

[[noreturn]] static void report_misaligned(CheckedWorker& worker, const Region& region,
                                           uintptr_t address, size_t alignment) {
    stop(worker, culprit(worker), {}, "misaligned access: %s is not at a multiple of %zu bytes",
         Place(region, address - region.begin, address & -address).text, alignment);
}

// A byte is unwritten if no write of it was seen, and the C library has not changed it unseen.
static bool has_written_byte(const Region& region, size_t first, size_t end) {
    auto* content = reinterpret_cast<const unsigned char*>(region.begin);
    for (size_t at = first; at < end; at++)
        if (region.written[at] || content[at] != UNWRITTEN_BYTE) return true;
    return false;
}

// Returns the address of the first unwritten element of a read, or 0. One written byte vouches for
// its element, since a struct's padding is copied but never written.
static inline uintptr_t find_unwritten(CheckedWorker& worker, const Region& region,
                                       uintptr_t address, size_t bytes) {
    size_t first = address - region.begin, end = first + bytes, size = region.end - region.begin;
    if (region.written[first] &&
        (bytes <= region.element_bytes || !memchr(region.written + first, 0, bytes)))
        return 0;
    if (worker.thread().allows_unwritten) return 0;
    // Arrays of narrow elements often serve as raw storage for structs.
    size_t element = region.element_bytes >= 4 ? region.element_bytes : bytes;
    for (size_t at = region.element_bytes >= 4 ? first - first % element : first; at < end;
         at += element)
        if (!has_written_byte(region, at, at + element < size ? at + element : size))
            return region.begin + at;
    return 0;
}

static void report_unwritten(CheckedWorker& worker, const Region& region, uintptr_t address,
                             size_t bytes, Access access) {
    WORD_FINDING(new_finding(worker, UNINITIALISED, culprit(worker), {}),
                 "uninitialised memory: %s of %s, which nothing has written", noun(access),
                 Place(region, address - region.begin, bytes).text);
}

}  // namespace ks_cpu
