// Moves packs of contiguous, aligned arrays. They travel as `Carrier`s, which for narrow elements
// are 32-bit words, or the compiler splits their access.

namespace ks {

// Pack number `at` of an array, or if `data` is null, a scalar in every item.
template <class Carrier, int WIDTH, class T>
KS_DEVICE Pack<T, WIDTH> load(const T* data, long long at, T scalar) {
    union { Pack<T, WIDTH> pack; Carrier carrier; } both;
    KS_EACH_ITEM
    for (int item = 0; item < WIDTH; ++item) both.pack.items[item] = scalar;
    if (data) both.carrier = ((const Carrier*)data)[at];
    return both.pack;
}

}  // namespace ks
