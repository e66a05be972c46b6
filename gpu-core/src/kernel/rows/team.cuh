// How the threads that share a row combine their states: by shuffles in a warp, through shared
// memory in a block, and by messages among blocks. The order is fixed, so the bits never vary.

namespace ks {

// A block is SLOTS rows times LANES threads for each. Neighbouring threads share a row, unless the
// plan is ACROSS: then they take neighbouring rows, and so does each item of a pack.
template <class Plan> struct Seats {
    static constexpr int LANES = Plan::LANES, SLOTS = Plan::THREADS / LANES;
    // The rows, and the elements of each, that one pack covers.
    static constexpr int STATES = Plan::ACROSS ? Plan::WIDTH : 1, STEP = Plan::WIDTH / STATES;
    static constexpr int ROWS = SLOTS * STATES;
    // How far apart a row's threads are, how many of them a warp has, and how many warps have some.
    static constexpr int SPACING = Plan::ACROSS ? SLOTS : 1;
    static constexpr int WARP_ROOM = SPACING < 32 ? 32 / SPACING : 1;
    static constexpr int WARP_LANES = LANES < WARP_ROOM ? LANES : WARP_ROOM;
    static constexpr int WARPS = LANES / WARP_LANES;

    static KS_DEVICE int lane() { return threadIdx.x / SPACING % LANES; }
    static KS_DEVICE int slot() {
        return SLOTS == 1 ? 0 : Plan::ACROSS ? threadIdx.x % SLOTS : threadIdx.x / LANES;
    }
};

// The threads of one block. `combine` gives each of them the total of its rows.
template <class Plan> struct BlockTeam : Seats<Plan> {
    typedef Seats<Plan> Seat;
    int turn = 0;

    KS_DEVICE bool is_leader() const { return Seat::lane() == 0; }

    template <class Rule> KS_DEVICE void combine(typename Rule::State* states) {
        combine_in_warp<Rule>(states);
        if constexpr (Seat::WARPS > 1) combine_warps<Rule>(states);
    }

    template <class Rule> static KS_DEVICE void combine_in_warp(typename Rule::State* states) {
        typedef Stored<typename Rule::State> Form;
        if constexpr (Seat::WARP_LANES > 1) {
            KS_UNROLL
            for (int distance = 1; distance < Seat::WARP_LANES; distance *= 2) {
                KS_UNROLL
                for (int k = 0; k < Seat::STATES; ++k) {
                    typename Form::Cell other = Form::pack(states[k]);
                    KS_UNROLL
                    for (int word = 0; word < Form::WORDS; ++word)
                        other.items[word] =
                            __shfl_xor_sync(~0u, other.items[word], distance * Seat::SPACING);
                    states[k] = Rule::combine(states[k], Form::unpack(other));
                }
            }
        }
    }

    template <class Rule> KS_DEVICE void combine_warps(typename Rule::State* states) {
        typedef Stored<typename Rule::State> Form;
        // A few states are quicker to read whole than to divide among the lanes and shuffle again.
        constexpr int READERS = Seat::WARPS * Seat::STATES <= 16 ? 1 : Seat::WARP_LANES;
        auto* cells = shared_states<Form::WORDS, Seat::WARPS * Seat::ROWS, 0>(turn ^= 1);
        cells += Seat::slot() * Seat::STATES;
        int lane = Seat::lane();
        if (lane % Seat::WARP_LANES == 0) {
            KS_UNROLL
            for (int k = 0; k < Seat::STATES; ++k)
                cells[lane / Seat::WARP_LANES * Seat::ROWS + k] = Form::pack(states[k]);
        }
        __syncthreads();
        KS_UNROLL
        for (int k = 0; k < Seat::STATES; ++k) {
            states[k] = Rule::identity();
            KS_UNROLL
            for (int first = 0; first < Seat::WARPS; first += READERS) {
                int warp = first + lane % READERS;
                if (warp < Seat::WARPS)
                    states[k] =
                        Rule::combine(states[k], Form::unpack(cells[warp * Seat::ROWS + k]));
            }
        }
        if constexpr (READERS > 1) combine_in_warp<Rule>(states);
    }
};

}  // namespace ks
