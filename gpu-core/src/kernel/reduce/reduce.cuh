// What both kinds of reduction share. The reduced axes come first, then from LEADING the kept ones.
//
// A block is `slots` outputs times `lanes` threads for each. When there are too few outputs to
// fill the card, `splits` blocks share them, and the last to finish combines their states. States
// are always combined in the same order, whichever block that is, so the bits never vary.

namespace ks {

template <class Plan> struct Split {
    typedef typename Plan::Index Index;

    unsigned* tickets;
    unsigned* partials;
    Divisor<Index> extents[Plan::RANK], groups, lanes, slots;
    // `span` is the part of `length`, the count of reduced elements, that one split takes.
    Index outputs, length, splits, span;

    template <class State>
    KS_DEVICE void publish(Index split, Index output, const State& state) const {
        Words<State> value(state);
        unsigned* words = partials + ((long long)split * outputs + output) * value.COUNT;
        KS_UNROLL
        for (int word = 0; word < value.COUNT; ++word) words[word] = value.words[word];
    }

    template <class State> KS_DEVICE State fetch(Index split, Index output) const {
        Words<State> value;
        const unsigned* words = partials + ((long long)split * outputs + output) * value.COUNT;
        KS_UNROLL
        for (int word = 0; word < value.COUNT; ++word) value.words[word] = __ldcg(words + word);
        return value.state;
    }

    // Whether all other splits of this group have published. The ticket ends at zero, as it began.
    KS_DEVICE bool is_last(Index group) const {
        __shared__ bool last;
        __syncthreads();
        if (threadIdx.x == 0) {
            // After the barrier, this one fence covers what all the block's threads have published.
            __threadfence();
            last = atomicInc(tickets + group, unsigned(splits - 1)) == splits - 1;
            if (last) __threadfence();
        }
        __syncthreads();
        return last;
    }

    // One lane's share of the published states of WIDTH neighbouring outputs.
    template <class Fold, int WIDTH>
    KS_DEVICE void gather(typename Fold::ks_state* states, Index output, Index lane) const {
        typedef typename Fold::ks_state State;
        constexpr int BATCH = WIDTH == 1 ? 8 : WIDTH <= 4 ? 4 : 1;
        KS_EACH_ITEM
        for (int item = 0; item < WIDTH; ++item) states[item] = Fold::ks_identity();
        KS_NO_UNROLL
        for (Index first = lane; first < splits; first += BATCH * lanes.value) {
            Words<State> fetched[BATCH][WIDTH];
            KS_UNROLL
            for (int k = 0; k < BATCH * WIDTH; ++k) {
                Index split = first + k / WIDTH * lanes.value;
                fetched[k / WIDTH][k % WIDTH].state =
                    split < splits ? fetch<State>(split, output + k % WIDTH) : Fold::ks_identity();
            }
            KS_UNROLL
            for (int k = 0; k < BATCH * WIDTH; ++k)
                states[k % WIDTH] =
                    Fold::ks_reduce(states[k % WIDTH], fetched[k / WIDTH][k % WIDTH].state);
        }
    }

    // Places for COUNT packs of one output, `step` reduced elements apart.
    template <int COUNT, bool ALL_INSIDE>
    KS_DEVICE void spread(Place<Plan>* places, const Place<Plan>& output, Index first, Index step,
                          Index end) const {
        KS_UNROLL
        for (int pack = 0; pack < COUNT; ++pack) {
            places[pack] = output;
            places[pack].template locate<0, Plan::LEADING>(first + pack * step, extents);
            places[pack].inside = ALL_INSIDE || first + pack * step < end;
        }
    }
};

// Folds item `k` of each pack into `states[k % STATES]`. The first pack is inside.
template <class Fold, int WIDTH, int COUNT, int STATES, class Plan, class... Loaded>
KS_DEVICE void fold(typename Fold::ks_state* states, const Place<Plan>* places,
                    Loaded&&... loaded) {
    KS_EACH_ITEM
    for (int item = 0; item < WIDTH; ++item) {
        // Combining the new values first shortens the running state's chain, for speed and accuracy.
        typename Fold::ks_state fresh = Fold::ks_map(loaded.at(0, item)...);
        KS_UNROLL
        for (int pack = 1; pack < COUNT; ++pack)
            if (places[pack].inside)
                fresh = Fold::ks_reduce(fresh, Fold::ks_map(loaded.at(pack, item)...));
        states[item % STATES] = Fold::ks_reduce(states[item % STATES], fresh);
    }
}

}  // namespace ks
