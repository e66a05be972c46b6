// Who last touched each piece of memory during a launch.

namespace ks_cpu {

// A launch's clock ticks whenever threads synchronise.
using Time = unsigned long long;

// One access. All zeros is none.
struct Stamp {
    Time time : 48, thread : 10, access : 6;
    unsigned block;
    unsigned instruction;  // From the start of the library.
};

// A cell keeps its last plain write, its last atomic or volatile one, its last read, and an earlier
// read that nothing orders before that one.
enum Plane { PLAIN_WRITE, STRONG_WRITE, LAST_READ, OTHER_READ, PLANES };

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
            for (unsigned cell = 0; cell < BYTES; cell++) bytes[cell] = words[cell / 4];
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
