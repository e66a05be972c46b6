// Moves packs of contiguous, aligned arrays. They travel as `Carrier`s, which for narrow elements
// are 32-bit words, or the compiler splits their access.

#if defined(KERNELSMITH_CPU) && !defined(KERNELSMITH_CHECKED)
#define KS_WORDS(T, WIDTH) ks::Pack<T, WIDTH>  // The host's compiler vectorises them as they are.
#else
#define KS_WORDS(T, WIDTH) ks::Pack<unsigned, 4>
#endif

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

// A pack that the snippet updates, or perhaps only overwrites.
template <class Carrier, int WIDTH, class T> KS_DEVICE Pack<T, WIDTH> load_target(const T* data, long long at) {
#ifdef KERNELSMITH_CHECKED
    ks_cpu::AllowUnwritten<true> allowance;
#endif
    return bit_cast<Pack<T, WIDTH>>(Carrier(((const Carrier*)data)[at]));
}

}  // namespace ks
