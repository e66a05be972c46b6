// Where a reduction with named results stores them: each field of what `finish` gives has an array.

namespace ks {

template <class Plan, class Fold, int COUNT> struct Fields {
    void* arrays[COUNT];
    typename Plan::Index strides[COUNT][Plan::RANK];

    // As `Elements::store`.
    template <class Finished, int WIDTH>
    KS_DEVICE void store(const Pack<Finished, WIDTH>& pack, Place<Plan> place) const {
        KS_EACH_ITEM
        for (int item = 0; item < WIDTH; ++item) {
            Fold::ks_each_field(pack.items[item], [&](int field, auto value) {
                typename Plan::Index offset = 0;
                KS_UNROLL
                for (int axis = 0; axis < Plan::RANK; ++axis)
                    offset += place.at[axis] * strides[field][axis];
                static_cast<decltype(value)*>(arrays[field])[offset] = value;
            });
            ++place.at[Plan::PACK_AXIS];
        }
    }
};

template <class Plan, class Fold, int COUNT>
KS_DEVICE void* start_of(const Fields<Plan, Fold, COUNT>& result) {
    return result.arrays[0];
}

template <class Plan, class T, Access ACCESS>
KS_DEVICE void* start_of(const Elements<Plan, T, WRITE, ACCESS>& result) {
    return result.data;
}

template <class Result, class Plan, class Finished>
KS_DEVICE void store_one(const Result& result, const Place<Plan>& place, const Finished& value) {
    result.store(Pack<Finished, 1>{{value}}, place);
}

}  // namespace ks
