// A parameter `&[T]` beside a window, such as a filter's weights. A bad index is raised after the
// patch, and not where it occurs, so that the compiler loads each weight once for all its elements.

namespace ks {

template <class T, bool LINEAR> struct LateWhole : Whole<T, LINEAR> {
    typedef Whole<T, LINEAR> Base;
    mutable Furthest flat, along[Base::MAX_RANK];
    // A bit for each number of indices that it has been given.
    mutable unsigned counts = 0;
    T* start;
    long long pitches[Base::MAX_RANK];

    // A bad index reads some element, since a choice among addresses would become a branch.
    KS_DEVICE explicit LateWhole(const Base& whole) : Base(whole) {
        const bool is_empty = this->count == 0;
        start = is_empty ? Base::stand_in() : this->data;
        KS_UNROLL
        for (int axis = 0; axis < Base::MAX_RANK; ++axis)
            pitches[axis] = axis < this->rank && !is_empty ? this->strides[axis] : 0;
    }

    static KS_DEVICE long long clamped(unsigned long long index, unsigned long long length) {
        if (index >= length) note_stray_index(index, length);
        return min(index, length - 1);
    }

    template <class Index> KS_DEVICE T& operator[](Index given) const {
        flat.note((long long)given);
        const long long index = clamped((long long)given, this->count);
        return start[this->count == 0 ? 0 : this->address(index) - this->data];
    }

    template <class... Indices> KS_DEVICE T& operator()(Indices... given) const {
        constexpr int COUNT = Base::template count_of<Indices...>();
        counts |= 1 << COUNT;
        return start[offset<0>((long long)given...)];
    }

    template <int AXIS, class... Rest>
    KS_DEVICE long long offset(long long index, Rest... rest) const {
        along[AXIS].note(index);
        const long long own = clamped(index, this->extents[AXIS]) * pitches[AXIS];
        if constexpr (sizeof...(Rest) == 0)
            return own;
        else
            return own + offset<AXIS + 1>(rest...);
    }

    KS_DEVICE const LateWhole& at(int, int) const { return *this; }

    template <class Place> KS_DEVICE void store(int pack, const Place&) const {
        if (pack > 0) return;
        const unsigned wrong = counts & ~(1u << this->rank);
        if (wrong != 0) raise_as(WRONG_COUNT, this->alarm, __ffs(wrong) - 1, this->rank);
        if (flat.reaches(this->count)) raise(this->alarm, (long long)flat.index, this->count);
        KS_UNROLL
        for (int axis = 0; axis < Base::MAX_RANK; ++axis)
            if (along[axis].reaches(this->extents[axis]))
                this->raise_along(axis, along[axis].index);
    }
};

template <class T, bool LINEAR> struct Late {
    Whole<T, LINEAR> whole;

    template <int, int> KS_DEVICE LateWhole<T, LINEAR> load(const void*) const {
        return LateWhole<T, LINEAR>(whole);
    }
};

}  // namespace ks
