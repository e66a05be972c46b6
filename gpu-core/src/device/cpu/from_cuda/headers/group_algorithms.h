// Reductions, scans and copies by a cooperative group.
#pragma once

namespace cooperative_groups {

template <class T> struct plus {
    T operator()(T a, T b) const { return a + b; }
};
template <class T> struct less {
    T operator()(T a, T b) const { return b < a ? b : a; }
};
template <class T> struct greater {
    T operator()(T a, T b) const { return a < b ? b : a; }
};
template <class T> struct bit_and {
    T operator()(T a, T b) const { return a & b; }
};
template <class T> struct bit_or {
    T operator()(T a, T b) const { return a | b; }
};
template <class T> struct bit_xor {
    T operator()(T a, T b) const { return a ^ b; }
};

template <class T, class Combine = plus<T>>
T inclusive_scan(const coalesced_group& group, T value, Combine combine = {}) {
    for (unsigned step = 1; step < group.size(); step *= 2) {
        T earlier = group.shfl_up(value, step);
        if (group.thread_rank() >= step) value = combine(earlier, value);
    }
    return value;
}

template <class T, class Combine = plus<T>>
T exclusive_scan(const coalesced_group& group, T value, Combine combine = {}) {
    T earlier = group.shfl_up(inclusive_scan(group, value, combine), 1);
    return group.thread_rank() ? earlier : T{};
}

template <class T, class Combine> T reduce(const coalesced_group& group, T value, Combine combine) {
    return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

// A copy is done at once. Only the checker takes it to last until it is waited for.
#ifdef KERNELSMITH_CHECKED
#define KS_IF_CHECKED(call) call
#else
#define KS_IF_CHECKED(call)
#endif

template <class Group>
void memcpy_async(const Group& group, void* to, const void* from, size_t bytes) {
    const size_t share = ((bytes + group.size() - 1) / group.size() + 15) / 16 * 16,
                 first = group.thread_rank() * share;
    if (first < bytes) {
        char* own = static_cast<char*>(to) + first;
        memcpy(own, static_cast<const char*>(from) + first, min(share, bytes - first));
        KS_IF_CHECKED(ks_cpu_begin_copy(own, min(share, bytes - first)));
    }
    KS_IF_CHECKED(ks_cpu_commit_copies());
}

template <class Group, class T>
void memcpy_async(const Group& group, T* to, size_t room, const T* from, size_t count) {
    memcpy_async(group, to, from, min(room, count) * sizeof(T));
}

template <unsigned STAGES, class Group> void wait_prior(const Group& group) {
    KS_IF_CHECKED(ks_cpu_await_copies(STAGES));
    group.sync();
}
template <class Group> void wait(const Group& group) { wait_prior<0>(group); }
#undef KS_IF_CHECKED

}  // namespace cooperative_groups
