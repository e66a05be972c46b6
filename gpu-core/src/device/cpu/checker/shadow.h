// Who last touched each piece of memory during a launch.

namespace ks_cpu {

// A launch's clock ticks whenever threads synchronise.
using Time = unsigned long long;

// One access. All zeros is none.
struct Stamp {
    Time time : 35, thread : 10, access : 4;
    Time is_narrow : 1;     // An atomic for its block alone.
    Time is_flag : 1;       // An atomic or volatile write that publishes other data.
    Time is_in_flight : 1;  // An asynchronous copy that has not been waited for.
    Time unfenced : 2;  // The scopes for which no fence has followed its thread's taking a lock.
    Time seen : 10;     // For a read, a hash of the value.
    unsigned block;
    unsigned instruction;  // From the start of the library.
};

// A cell keeps its last access of each kind. An `OTHER` plane has an earlier one that nothing orders
// before that. A strong access is an atomic or volatile one, and the message is what the last strong
// write publishes: a `Knowledge` for each scope, in `block` and `instruction`.
enum Plane {
    PLAIN_WRITE,
    OTHER_PLAIN_WRITE,
    STRONG_WRITE,
    PLAIN_READ,
    OTHER_PLAIN_READ,
    STRONG_READ,
    OTHER_STRONG_READ,
    MESSAGE,
    PLANES
};

static unsigned hash_of_value(uintptr_t address, unsigned bytes) {
    unsigned value = 0;
    memcpy(&value, reinterpret_cast<void*>(address), bytes == 4 ? 4 : 1);
    return value * 0x9e3779b1u >> 22;
}

// The cells of a run of addresses: one for each word, or for each byte once a part of a word has
// been touched. A plane is allocated when first stamped.
struct Page {
    static constexpr uintptr_t BYTES = 512;

    uintptr_t number;
    Stamp* planes[PLANES];
    bool has_byte_cells;

    unsigned cell_bytes() const { return has_byte_cells ? 1 : 4; }
    unsigned cell_of(uintptr_t address) const {
        return address % BYTES >> (has_byte_cells ? 0 : 2);
    }
    Stamp get(Plane plane, unsigned cell) const {
        return planes[plane] ? planes[plane][cell] : Stamp{};
    }

    void clear(Plane plane, unsigned cell) {
        if (planes[plane]) planes[plane][cell] = {};
    }

    void set(Plane plane, unsigned cell, Stamp stamp) {
        if (!planes[plane]) planes[plane] = new_plane(BYTES / cell_bytes());
        planes[plane][cell] = stamp;
    }

    void split_words() {
        for (Stamp*& words : planes) {
            if (!words) continue;
            Stamp* bytes = new_plane(BYTES);
            for (unsigned cell = 0; cell < BYTES; cell++) {
                bytes[cell] = words[cell / 4];
                if (bytes[cell].seen) bytes[cell].seen = hash_of_value(number * BYTES + cell, 1);
            }
            free(words);
            words = bytes;
        }
        has_byte_cells = true;
    }

    static Stamp* new_plane(size_t cells) {
        void* plane = calloc(cells, sizeof(Stamp));
        if (!plane) run_out_of_memory(*running);
        return static_cast<Stamp*>(plane);
    }
};

// An open-addressed table of pages. All zeros is an empty one.
class Shadow {
    Page* pages;
    size_t count, capacity;

    Page& slot(uintptr_t number) const {
        // Runs of eight neighbours stay together, which suits the cache.
        size_t at = ((number / 8 * 0x9e3779b97f4a7c15ull >> 32) * 8 + number % 8) & (capacity - 1);
        while (pages[at].number && pages[at].number != number) at = (at + 1) & (capacity - 1);
        return pages[at];
    }

    void grow() {
        Shadow larger = {};
        larger.count = count, larger.capacity = capacity ? 4 * capacity : 256;
        larger.pages = static_cast<Page*>(calloc(larger.capacity, sizeof(Page)));
        if (!larger.pages) run_out_of_memory(*running);
        for (size_t at = 0; at < capacity; at++)
            if (pages[at].number) larger.slot(pages[at].number) = pages[at];
        free(pages);
        *this = larger;
    }

public:
    Page& page_of(uintptr_t address) {
        if (2 * count >= capacity) grow();
        Page& page = slot(address / Page::BYTES);
        if (!page.number) page.number = address / Page::BYTES, count++;
        return page;
    }

    // For memory that is freed, whose addresses may come back.
    void forget(uintptr_t begin, uintptr_t end) {
        for (uintptr_t address = begin; address < end; address++) {
            Page& page = page_of(address);
            for (int plane = 0; plane < PLANES; plane++)
                page.clear(Plane(plane), page.cell_of(address));
        }
    }

    void release() {
        for (size_t at = 0; at < capacity; at++)
            for (Stamp* plane : pages[at].planes) free(plane);
        free(pages);
        *this = {};
    }
};

}  // namespace ks_cpu
