// The row-major place in `x` of element `i` of a selection along one axis, or -1 after an error.
//
// The axis has `extent` places, of which `picked` are selected, with `inner` elements in each.
template <class Whole, class Index>
KS_DEVICE long long place_in(const Whole& x, Index index, long long i, long long n,
                             long long extent, long long picked, long long inner) {
    long long at = index < 0 ? index + extent : index;
    if ((unsigned long long)at >= (unsigned long long)extent) {
        ks::raise(x.alarm, index, extent);
        return -1;
    }
    long long outer = picked * inner == n ? 0 : i / (picked * inner);
    return (outer * extent + at) * inner + (inner == 1 ? 0 : i % inner);
}
