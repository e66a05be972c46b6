// The snippet's `coordinate(axis)`, which is worked out from a row-major count.

namespace ks {

template <class Plan> struct Coordinates {
    typedef typename Plan::Index Index;
    static constexpr bool IS_STAGED = false;
    static constexpr int MAX_RANK = 8;

    unsigned long long* alarm;
    // For each axis, its length and the number of elements in one step along it.
    Divisor<Index> extents[MAX_RANK], steps[MAX_RANK];
    Index rank;
    Counter<Plan> counter;

    struct Coordinate {
        const Coordinates& all;
        Furthest& furthest;
        Index count;

        KS_DEVICE long long operator()(long long axis) const {
            furthest.note(axis);
            Index coordinate;
            axis &= MAX_RANK - 1;
            all.extents[axis].divide(all.steps[axis].divide(count, coordinate), coordinate);
            return coordinate;
        }
    };

    struct Counts {
        const Coordinates& all;
        typename Counter<Plan>::Counts counts;
        Furthest furthest;

        KS_DEVICE Coordinate at(int pack, int item) {
            return {all, furthest, Index(counts.at(pack, item))};
        }
        KS_DEVICE void store(int, const Place<Plan>&) const {
            if (furthest.reaches(all.rank))
                raise_as(ABSENT_AXIS, all.alarm, furthest.index, all.rank);
        }
    };

    template <int, int> KS_DEVICE Counts load(const Place<Plan>* places) const {
        return {*this, {counter, places}};
    }
};

}  // namespace ks
