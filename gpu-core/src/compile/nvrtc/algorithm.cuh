// Stands in for <algorithm>, as far as nvcc lets a kernel use it. A macro of the user's may have
// any name that has no prefix, or brackets.
#pragma once

namespace std {

template <class KS_T> __device__ constexpr const KS_T&(min)(const KS_T& ks_a, const KS_T& ks_b) {
    return ks_b < ks_a ? ks_b : ks_a;
}
template <class KS_T> __device__ constexpr const KS_T&(max)(const KS_T& ks_a, const KS_T& ks_b) {
    return ks_a < ks_b ? ks_b : ks_a;
}
template <class KS_T>
__device__ constexpr const KS_T&(clamp)(const KS_T& ks_x, const KS_T& ks_low, const KS_T& ks_high) {
    return ks_x < ks_low ? ks_low : ks_high < ks_x ? ks_high : ks_x;
}

}  // namespace std
