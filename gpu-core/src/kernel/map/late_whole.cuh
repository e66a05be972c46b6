// A parameter `&[T]` beside a window, such as a filter's weights. A bad index is raised after the
// patch, and not where it occurs, so that the compiler loads each weight once for all its elements.

namespace ks {

template <class T, bool LINEAR> struct LateWhole : Whole<T, LINEAR> {
    typedef Whole<T, LINEAR> Base;
    mutable Furthest flat, along[Base::MAX_RANK];
    mutable int wrong_count = 0;

    KS_DEVICE explicit LateWhole(const Base& whole) : Base(whole) {}

    template <class Index> KS_DEVICE T& operator[](Index given) const {
        long long index = given;
        flat.note(index);
        bool is_inside = (unsigned long long)index < (unsigned long long)this->count;
        return *(is_inside ? this->address(index) : Base::stand_in());
    }

    template <class... Indices> KS_DEVICE T& operator()(Indices... given) const {
        constexpr int COUNT = Base::template count_of<Indices...>();
        const long long indices[] = {(long long)given...};
        bool is_inside = COUNT == this->rank;
        if (!is_inside) wrong_count = COUNT;
        long long offset = 0;
        KS_UNROLL
        for (int axis = 0; axis < COUNT; ++axis) {
            along[axis].note(indices[axis]);
            is_inside &=
                (unsigned long long)indices[axis] < (unsigned long long)this->extents[axis];
            offset += (unsigned long long)indices[axis] * this->strides[axis];
        }
        return *(is_inside ? this->data + offset : Base::stand_in());
    }

    KS_DEVICE const LateWhole& at(int, int) const { return *this; }

    template <class Place> KS_DEVICE void store(int pack, const Place&) const {
        if (pack > 0) return;
        if (wrong_count != 0) raise_as(WRONG_COUNT, this->alarm, wrong_count, this->rank);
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
