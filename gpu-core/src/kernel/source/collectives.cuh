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

// The first `count` lanes of a warp.
struct Lanes {
    int own;
    int count;

    static KS_DEVICE Lanes of_warp() {
        return {thread() % 32, min(32, threads() - thread() / 32 * 32)};
    }

    // Calls `work` with these lanes. Shuffles are much quicker where their mask is a constant.
    template <class Work> KS_DEVICE auto with(Work work) const {
        return count == 32 ? work(Lanes{own, 32}) : work(*this);
    }

    template <class T> KS_DEVICE T read(const T& value, int source) const {
        if (count == 1) return value;
        Words<T> parcel(value);
        KS_UNROLL
        for (int word = 0; word < parcel.COUNT; ++word)
            parcel.words[word] = __shfl_sync(~0u >> (32 - count), parcel.words[word], source);
        return parcel.state;
    }

    // The results of the first `wanted` lanes alone are whole.
    template <class T, class Op> KS_DEVICE T scan(T value, Op op, int wanted = 32) const {
        return with([&](Lanes lanes) {
            KS_UNROLL
            for (int distance = 1; distance < 32; distance *= 2) {
                if (distance >= min(lanes.count, wanted)) break;
                T earlier = lanes.read(value, max(own - distance, 0));
                if (own >= distance) value = op(earlier, value);
            }
            return value;
        });
    }

    template <class T> KS_DEVICE T from(int source, const T& value) const {
        return with([&](Lanes lanes) { return lanes.read(value, source); });
    }
};

// Calls `use(in_warp, up_to)`. `in_warp` is the inclusive scan within this warp, and `up_to(warp)`
// the fold of all threads to the end of that warp; all lanes of a warp must call it together.
template <class T, class Op, class Use> KS_DEVICE T across_warps(T value, Op op, Use use) {
    __shared__ unsigned totals[32][Words<T>::COUNT];
    auto put = [&](int warp, const T& total) {
        memcpy(totals[warp], Words<T>(total).words, sizeof totals[warp]);
    };
    auto up_to = [&](int warp) {
        Words<T> parcel;
        memcpy(parcel.words, totals[warp], sizeof totals[warp]);
        return parcel.state;
    };
    const Lanes lanes = Lanes::of_warp();
    const int warps = (threads() + 31) / 32;

    const T in_warp = lanes.scan(value, op);
    if (lanes.own == lanes.count - 1) put(thread() / 32, in_warp);
    __syncthreads();
    if (threads() % 32 == 0) {
        // Each warp scans the totals for itself, which spares a barrier.
        const Lanes all = {lanes.own, 32};
        const T scanned = all.scan(up_to(min(all.own, warps - 1)), op, warps);
        __syncthreads();
        return use(in_warp, [&](int warp) { return all.read(scanned, warp); });
    }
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
    const T before = lanes.from(max(lanes.own - 1, 0), lanes.scan(value, op));
    return lanes.own == 0 ? identity : before;
}

template <class T, class Op> KS_DEVICE T warp_reduce(T value, Op op) {
    const auto lanes = collective::Lanes::of_warp();
    return lanes.from(lanes.count - 1, lanes.scan(value, op));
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
        const T before = lanes.from(max(lanes.own - 1, 0), in_warp);
        if (warp == 0) return lanes.own == 0 ? identity : before;
        const T earlier = up_to(warp - 1);
        return lanes.own == 0 ? earlier : T(op(earlier, before));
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
