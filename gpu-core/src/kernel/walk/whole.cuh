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
#ifdef KERNELSMITH_CPU
        ks_cpu::note_stray_index(axis, rank);
#endif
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
        if ((unsigned long long)index >= (unsigned long long)count) {
            raise(alarm, given, count);
#ifdef KERNELSMITH_CPU
            ks_cpu::note_stray_index(index, count);
#endif
            return nowhere<typename Unqualified<T>::type>;
        }
        if constexpr (LINEAR) return data[index * step];
        long long offset = 0;
        KS_UNROLL
        for (int axis = MAX_RANK - 1; axis > 0; --axis) {
            if (axis >= rank) continue;
            offset += index % extents[axis] * strides[axis];
            index /= extents[axis];
        }
        return data[offset + index * strides[0]];
    }
};

}  // namespace ks
