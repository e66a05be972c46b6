// Describes the parameters of a kernel in numbers, which parameters.rs reads back.
namespace ks_signature {

// The position of a number's type in the list of parameters.rs, or 0.
template <class ks_c> __device__ constexpr unsigned ks_number_of() {
    constexpr unsigned ks_doublings = sizeof(ks_c) == 1   ? 0
                                      : sizeof(ks_c) == 2 ? 1
                                      : sizeof(ks_c) == 4 ? 2
                                                          : 3;
    if constexpr (same<ks_c, bool>)
        return 1;
    else if constexpr (ks_signed<sizeof(ks_c)>::template fits<ks_c>)
        return 2 + ks_doublings;
    else if constexpr (ks_unsigned<sizeof(ks_c)>::template fits<ks_c>)
        return 6 + ks_doublings;
    else
        return same<ks_c, float>     ? 10
               : same<ks_c, double>  ? 11
               : same<ks_c, KS_F16>  ? 12
               : same<ks_c, KS_BF16> ? 13
                                     : 0;
}

struct ks_described {
    unsigned ks_number, ks_bytes, ks_is_pointer, ks_is_read_only;
};

// A pointer to `void` is taken for one to bytes.
template <class ks_c> __device__ constexpr ks_described ks_describe(bool ks_is_pointer) {
    using ks_item = typename ks::Choose<same<item<ks_c>, void>, unsigned char, item<ks_c>>::type;
    return {ks_number_of<typename ks_lane<ks_item>::ks_type>(), sizeof(ks_item), ks_is_pointer,
            ks_is_const<ks_c>};
}
template <class ks_c> __device__ constexpr ks_described ks_describe(ks_list<ks_c>) {
    return ks_describe<ks_c>(false);
}
template <class ks_c> __device__ constexpr ks_described ks_describe(ks_list<ks_c*>) {
    return ks_describe<ks_c>(true);
}
template <class ks_result, class... ks_c>
__device__ constexpr ks_described ks_describe(ks_list<ks_result (*)(ks_c...)>) {
    return ks_describe<unsigned long long>(false);
}

// The last is spare, as no array may be empty.
template <int ks_count> struct ks_descriptions {
    ks_described ks_all[ks_count + 1];
};
template <class... ks_c>
__device__ constexpr ks_descriptions<sizeof...(ks_c)> ks_describe_all(void (*)(ks_c...)) {
    return {{ks_describe(ks_list<ks_c>())..., {0, 1, 0, 0}}};
}

}  // namespace ks_signature
