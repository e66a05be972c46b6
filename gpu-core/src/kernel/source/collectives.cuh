// Reductions and scans across a warp or a block, for raw kernels. Every thread of the warp or the
// block makes the call. A block may have any shape, and its last warp may be short.
//
// `op(a, b)` need only be associative: `a` always comes from the earlier threads.

namespace ks {
namespace collective {

struct Plus {
    template <class T> KS_DEVICE T operator()(T a, T b) const { return T(a + b); }
};

// A NaN beats every number, as in NumPy.
struct Smaller {
    template <class T> KS_DEVICE T operator()(T a, T b) const { return a < b || a != a ? a : b; }
};

struct Larger {
    template <class T> KS_DEVICE T operator()(T a, T b) const { return a > b || a != a ? a : b; }
};

// Keeps an argument from deciding T, so that `0` serves as the identity of any number.
template <class T> using Given = typename Choose<true, T, void>::type;

KS_DEVICE int thread() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
KS_DEVICE int threads() { return blockDim.x * blockDim.y * blockDim.z; }

// A value of any type, as the words that shuffles move.
template <class T> union Parcel {
    static constexpr int WORDS = (sizeof(T) + 3) / 4;
    unsigned words[WORDS];
    T value;

    KS_DEVICE Parcel() : words() {}
    KS_DEVICE explicit Parcel(const T& given) : words() { value = given; }
};

// The first `count` lanes of a warp.
struct Lanes {
    int own;
    int count;

    static KS_DEVICE Lanes of_warp() {
        return {thread() % 32, min(32, threads() - thread() / 32 * 32)};
    }

    template <class T> KS_DEVICE T read(const T& value, int source) const {
        if (count == 1) return value;
        Parcel<T> parcel(value);
        KS_UNROLL
        for (int word = 0; word < parcel.WORDS; ++word)
            parcel.words[word] = __shfl_sync(~0u >> (32 - count), parcel.words[word], source);
        return parcel.value;
    }

    template <class T, class Op> KS_DEVICE T scan(T value, Op op) const {
        KS_UNROLL
        for (int distance = 1; distance < 32; distance *= 2) {
            if (distance >= count) break;
            T earlier = read(value, max(own - distance, 0));
            if (own >= distance) value = op(earlier, value);
        }
        return value;
    }
};

// Calls `use(in_warp, up_to)`. `in_warp` is the inclusive scan within this warp, and `up_to(warp)`
// the fold of all threads to the end of that warp.
template <class T, class Op, class Use> KS_DEVICE T across_warps(T value, Op op, Use use) {
    __shared__ unsigned totals[32][Parcel<T>::WORDS];
    auto put = [&](int warp, const T& total) {
        memcpy(totals[warp], Parcel<T>(total).words, sizeof totals[warp]);
    };
    auto up_to = [&](int warp) {
        Parcel<T> parcel;
        memcpy(parcel.words, totals[warp], sizeof totals[warp]);
        return parcel.value;
    };
    const Lanes lanes = Lanes::of_warp();
    const int warps = (threads() + 31) / 32;

    const T in_warp = lanes.scan(value, op);
    if (lanes.own == lanes.count - 1) put(thread() / 32, in_warp);
    __syncthreads();
    if (thread() < warps) put(thread(), Lanes{thread(), warps}.scan(up_to(thread()), op));
    __syncthreads();
    const T result = use(in_warp, up_to);
    __syncthreads();
    return result;
}

}  // namespace collective

template <class T, class Op = collective::Plus>
KS_DEVICE T warp_inclusive_scan(T value, Op op = {}) {
    return collective::Lanes::of_warp().scan(value, op);
}

template <class T, class Op = collective::Plus>
KS_DEVICE T warp_exclusive_scan(T value, collective::Given<T> identity = T(), Op op = {}) {
    const auto lanes = collective::Lanes::of_warp();
    const T before = lanes.read(lanes.scan(value, op), max(lanes.own - 1, 0));
    return lanes.own == 0 ? identity : before;
}

template <class T, class Op> KS_DEVICE T warp_reduce(T value, Op op) {
    const auto lanes = collective::Lanes::of_warp();
    return lanes.read(lanes.scan(value, op), lanes.count - 1);
}

template <class T, class Op = collective::Plus>
KS_DEVICE T block_inclusive_scan(T value, Op op = {}) {
    const int warp = collective::thread() / 32;
    return collective::across_warps(value, op, [&](T in_warp, auto up_to) {
        return warp == 0 ? in_warp : T(op(up_to(warp - 1), in_warp));
    });
}

template <class T, class Op = collective::Plus>
KS_DEVICE T block_exclusive_scan(T value, collective::Given<T> identity = T(), Op op = {}) {
    const auto lanes = collective::Lanes::of_warp();
    const int warp = collective::thread() / 32;
    return collective::across_warps(value, op, [&](T in_warp, auto up_to) {
        const T before = lanes.read(in_warp, max(lanes.own - 1, 0));
        if (warp == 0) return lanes.own == 0 ? identity : before;
        return lanes.own == 0 ? up_to(warp - 1) : T(op(up_to(warp - 1), before));
    });
}

template <class T, class Op> KS_DEVICE T block_reduce(T value, Op op) {
    if (collective::threads() <= 32) return warp_reduce(value, op);
    const int last = (collective::threads() - 1) / 32;
    return collective::across_warps(value, op, [&](T, auto up_to) { return up_to(last); });
}

template <class T> KS_DEVICE T warp_sum(T value) { return warp_reduce(value, collective::Plus()); }
template <class T> KS_DEVICE T warp_min(T value) {
    return warp_reduce(value, collective::Smaller());
}
template <class T> KS_DEVICE T warp_max(T value) {
    return warp_reduce(value, collective::Larger());
}
template <class T> KS_DEVICE T block_sum(T value) {
    return block_reduce(value, collective::Plus());
}
template <class T> KS_DEVICE T block_min(T value) {
    return block_reduce(value, collective::Smaller());
}
template <class T> KS_DEVICE T block_max(T value) {
    return block_reduce(value, collective::Larger());
}

}  // namespace ks
