// A growing array of plain values. The runtime does without the C++ library.

namespace ks_cpu {

// All zeros is an empty list.
template <class T> struct List {
    T* items;
    size_t size, capacity;

    T* begin() const { return items; }
    T* end() const { return items + size; }
    void release() { free(items), *this = {}; }

    // Returns false if memory has run out.
    bool push(const T& item) {
        if (size == capacity) {
            void* larger = realloc(items, (2 * capacity + 16) * sizeof(T));
            if (!larger) return false;
            items = static_cast<T*>(larger), capacity = 2 * capacity + 16;
        }
        items[size++] = item;
        return true;
    }
};

}  // namespace ks_cpu
