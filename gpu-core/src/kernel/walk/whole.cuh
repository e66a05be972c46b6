// What a snippet sees of a parameter `&[T]` or `&mut [T]`.

namespace ks {

// Stands in for an element that is out of range.
template <class T> __device__ T nowhere;

template <class T> struct Unqualified {
    typedef T type;
};
template <class T> struct Unqualified<const T> {
    typedef T type;
};

// The CPU ends a search that has run past the end, and would never stop.
KS_DEVICE void note_stray_index(long long index, long long length) {
#ifdef KERNELSMITH_CPU
    ks_cpu::note_stray_index(index, length);
#endif
}

// The lengths of an array's axes. It converts to a pointer for functions that take one.
struct Shape {
    const long long* extents;
    long long rank;
    unsigned long long* alarm;

    KS_DEVICE operator const long long*() const { return extents; }

    template <class Axis> KS_DEVICE long long operator[](Axis given) const {
        long long axis = given;
        if ((unsigned long long)axis < (unsigned long long)rank) return extents[axis];
        raise_as(ABSENT_AXIS, alarm, axis, rank);
        note_stray_index(axis, rank);
        return 1;
    }
};

// LINEAR says that one stride steps through all the elements.
template <class T, bool LINEAR> struct Whole {
    static constexpr int MAX_RANK = 8;

    T* data;
    unsigned long long* alarm;
    long long count, rank, step, extents[MAX_RANK], strides[MAX_RANK];

    KS_DEVICE long long size() const { return count; }
    KS_DEVICE int ndim() const { return int(rank); }
    KS_DEVICE Shape shape() const { return {extents, rank, alarm}; }

    // The element with this row-major index.
    template <class Index> KS_DEVICE T& operator[](Index given) const {
        long long index = given;
        if ((unsigned long long)index < (unsigned long long)count) return *address(index);
        raise(alarm, given, count);
        note_stray_index(index, count);
        return *stand_in();
    }

    // The element with these coordinates.
    template <class... Indices> KS_DEVICE T& operator()(Indices... given) const {
        constexpr int COUNT = count_of<Indices...>();
        if (COUNT != rank) {
            raise_as(WRONG_COUNT, alarm, COUNT, rank);
            note_stray_index(COUNT, rank);
            return *stand_in();
        }
        const long long indices[] = {(long long)given...};
        long long offset = 0;
        KS_UNROLL
        for (int axis = 0; axis < COUNT; ++axis) {
            if ((unsigned long long)indices[axis] >= (unsigned long long)extents[axis]) {
                raise_along(axis, indices[axis]);
                return *stand_in();
            }
            offset += indices[axis] * strides[axis];
        }
        return data[offset];
    }

protected:
    static KS_DEVICE T* stand_in() { return &nowhere<typename Unqualified<T>::type>; }

    template <class... Indices> static constexpr KS_DEVICE int count_of() {
        static_assert(sizeof...(Indices) >= 1 && sizeof...(Indices) <= MAX_RANK,
                      "an array takes one index for each of its axes, from 1 to 8");
        return sizeof...(Indices);
    }

    KS_DEVICE void raise_along(int axis, long long index) const {
        raise_as(AlarmMark(ALONG_AXIS + axis), alarm, index, extents[axis]);
        note_stray_index(index, extents[axis]);
    }

    KS_DEVICE T* address(long long index) const {
        if constexpr (LINEAR) return data + index * step;
        long long offset = 0;
        KS_UNROLL
        for (int axis = MAX_RANK - 1; axis > 0; --axis) {
            if (axis >= rank) continue;
            offset += index % extents[axis] * strides[axis];
            index /= extents[axis];
        }
        return data + (offset + index * strides[0]);
    }
};

}  // namespace ks
