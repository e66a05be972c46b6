// What the kinds of reduction share. The reduced axes come first, then from LEADING the kept ones.
//
// A block is `slots` outputs times `lanes` threads for each. When there are too few outputs to
// fill the card, `splits` blocks share them, and the last to finish combines their states. States
// are always combined in the same order, whichever block that is, so the bits never vary.

namespace ks {

template <class T, class = void> constexpr bool IS_EXACT = false;
template <class T> constexpr bool IS_EXACT<T, decltype(void(T(1) % 1))> = !__is_class(T);

// Pairwise summation, for a CPU, where one thread folds what thousands share on a GPU. After each
// short run the thread sets its COUNT states aside, and those of equal weight are combined as the
// digits of a binary counter are carried. The rounding error then grows with the logarithm of the
// length.
template <class Plan, class Fold, int COUNT> struct Pairwise {
    typedef typename Fold::ks_state State;
    static constexpr int PASSES_IN_A_RUN = 16, LEVELS = 10, MOST_BYTES_IN_A_LEVEL = 16384;
    static constexpr bool IS_USED =
        Plan::THREADS == 1 && !IS_EXACT<State> && COUNT * sizeof(State) <= MOST_BYTES_IN_A_LEVEL;

    State levels[IS_USED ? LEVELS : 1][IS_USED ? COUNT : 1];
    unsigned runs = 0;

    // Where a run that starts at `at` ends.
    template <class Index> static KS_DEVICE Index end_of_run(Index at, Index pass, Index end) {
        return IS_USED ? at + min(end - at, PASSES_IN_A_RUN * pass) : end;
    }

    // Takes the first `count` states, and leaves identities.
    KS_DEVICE void set_aside(State* states, int count = COUNT) {
        if constexpr (IS_USED) {
            int level = 0;
            for (; runs >> level & 1; ++level) merge(level, states, count);
            if (level < LEVELS)
                ++runs;
            else
                runs = 1 << --level;
            for (int k = 0; k < count; ++k)
                levels[level][k] = states[k], states[k] = Fold::ks_identity();
        }
    }

    // Combines the states with all that was set aside.
    KS_DEVICE void collect(State* states, int count = COUNT) const {
        if constexpr (IS_USED) {
            KS_NO_UNROLL
            for (unsigned rest = runs; rest; rest &= rest - 1)
                merge(__ffs(rest) - 1, states, count);
        }
    }

    KS_DEVICE void merge(int level, State* states, int count) const {
        for (int k = 0; k < count; ++k) states[k] = Fold::ks_reduce(levels[level][k], states[k]);
    }
};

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
        Pairwise<Plan, Fold, WIDTH> earlier;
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
            earlier.set_aside(states);
        }
        earlier.collect(states);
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

// Gives each group of `lanes` neighbours, a power of two, the state of them all.
template <class Fold>
KS_DEVICE typename Fold::ks_state combine_in_warp(typename Fold::ks_state state, int lanes) {
    KS_NO_UNROLL
    for (int distance = 1; distance < lanes; distance *= 2) {
        Words<typename Fold::ks_state> other(state);
        KS_UNROLL
        for (int word = 0; word < other.COUNT; ++word)
            other.words[word] = __shfl_xor_sync(~0u, other.words[word], distance);
        state = Fold::ks_reduce(state, other.state);
    }
    return state;
}

}  // namespace ks
