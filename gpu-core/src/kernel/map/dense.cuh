// Moves packs of contiguous, aligned arrays.

namespace ks {

// Pack number `at` of an array, or if `data` is null, a scalar in every item.
template <int WIDTH, class T> KS_DEVICE Pack<T, WIDTH> load(const T* data, long long at, T scalar) {
    union {
        Pack<T, WIDTH> pack;
        Carrier<T, WIDTH> carrier;
    } both;
    KS_EACH_ITEM
    for (int item = 0; item < WIDTH; ++item) both.pack.items[item] = scalar;
    if (data) both.carrier = ((const Carrier<T, WIDTH>*)data)[at];
    return both.pack;
}

// A pack that the snippet updates, or perhaps only overwrites.
template <int WIDTH, class T> KS_DEVICE Pack<T, WIDTH> load_target(const T* data, long long at) {
#ifdef KERNELSMITH_CHECKED
    ks_cpu::AllowUnwritten<true> allowance;
#endif
    return bit_cast<Pack<T, WIDTH>>(Carrier<T, WIDTH>(((const Carrier<T, WIDTH>*)data)[at]));
}

}  // namespace ks
