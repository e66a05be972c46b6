// Contiguous rows, so few that each thread takes one pack. The block's x runs along a row, and is a
// power of two or a multiple of a warp. Its y numbers the rows, if each has a warp or less.

namespace ks {

// Where a thread's pack starts. A thread past the end works on a copy of the last pack or row.
struct Seat {
    int row, column;
    bool is_in_row, stores;
    // Which half of the shared cells is written next. Slower warps may still read the other.
    int turn;
};

constexpr int MOST_DENSE_WARPS = 8;

// Gives each group of `lanes` neighbours, or of MOST if that is fewer, its total.
template <class Rule, int MOST>
KS_DEVICE void combine_lanes(typename Rule::State& state, unsigned lanes = MOST) {
    KS_UNROLL
    for (unsigned distance = 1; distance < MOST; distance *= 2) {
        Words<typename Rule::State> other(state);
        KS_UNROLL
        for (unsigned& word : other.words) word = __shfl_xor_sync(~0u, word, distance);
        if (distance < lanes) state = Rule::combine(state, other.state);
    }
}

// Gives each thread the total of its row: a round of shuffles in each warp, and one over the warps.
template <class Rule> KS_DEVICE void combine_row(typename Rule::State& state, Seat& seat) {
    typedef Stored<typename Rule::State> Form;
    combine_lanes<Rule, 32>(state, blockDim.x);
    if (blockDim.x <= 32) return;

    auto* cells = shared_states<Form::WORDS, MOST_DENSE_WARPS, 0>(seat.turn ^= 1);
    if (threadIdx.x % 32 == 0) cells[threadIdx.x / 32] = Form::pack(state);
    __syncthreads();
    unsigned warp = threadIdx.x % MOST_DENSE_WARPS;
    state = Rule::identity();
    if (warp < blockDim.x / 32) state = Form::unpack(cells[warp]);
    combine_lanes<Rule, MOST_DENSE_WARPS>(state);
}

// What a thread takes of each parameter: `at` gives an item to the snippet, and `finish` stores.

template <class T, int WIDTH, Role ROLE> struct OwnPack {
    Pack<T, WIDTH> pack;
    Carrier<T, WIDTH>* home;

    KS_DEVICE T& at(int item) { return pack.items[item]; }
    KS_DEVICE void finish(Seat& seat) const {
        if constexpr (ROLE != READ)
            if (seat.stores) *home = bit_cast<Carrier<T, WIDTH>>(pack);
    }
};

template <class T> struct RowValue {
    T value;

    KS_DEVICE const T& at(int) const { return value; }
    KS_DEVICE void finish(Seat&) const {}
};

struct OwnCounts {
    int first, step;

    KS_DEVICE long long at(int item) const { return first + item * step; }
    KS_DEVICE void finish(Seat&) const {}
};

// Gives each element a result of its own, and stores one of them for the row.
template <class T, int WIDTH> struct RowResult {
    T* home;
    Words<T> candidates[WIDTH];

    KS_DEVICE T& at(int item) { return candidates[item].state; }
    KS_DEVICE void finish(Seat& seat) const {
        Words<T> picked = candidates[0];
        KS_UNROLL
        for (int item = 1; item < WIDTH; ++item)
            picked = AnyButZero<T>::combine(picked, candidates[item]);
        combine_row<AnyButZero<T>>(picked, seat);
        if (seat.stores && threadIdx.x == 0) *home = picked.state;
    }
};

template <class Plan, class T, Role ROLE>
KS_DEVICE auto take(const Elements<Plan, T, ROLE, PACKED>& operand, const Seat& seat) {
    typedef Carrier<T, Plan::WIDTH> Carrier;
    T* first = operand.data + (seat.row * operand.strides[1] + seat.column);
    OwnPack<T, Plan::WIDTH, ROLE> own = {{}, (Carrier*)first};
#ifdef KERNELSMITH_CHECKED
    ks_cpu::AllowUnwritten<ROLE == UPDATE> allowance;
#endif
    if constexpr (ROLE != WRITE) own.pack = bit_cast<Pack<T, Plan::WIDTH>>(Carrier(*own.home));
    return own;
}

template <class Plan, class T>
KS_DEVICE auto take(const Elements<Plan, T, READ, BROADCAST>& operand, const Seat& seat) {
    return RowValue<T>{operand.data ? operand.data[seat.row * operand.strides[1]] : operand.scalar};
}

template <class Plan, class T>
KS_DEVICE auto take(const Elements<Plan, T, WRITE, BROADCAST>& operand, const Seat& seat) {
    return RowResult<T, Plan::WIDTH>{operand.data + seat.row * operand.strides[1]};
}

template <class Plan> KS_DEVICE auto take(const Counter<Plan>& counter, const Seat& seat) {
    return OwnCounts{counter.first + seat.column * counter.strides[0], counter.strides[0]};
}

template <class T> KS_DEVICE auto take(const Uniform<T>& operand, const Seat&) {
    return RowValue<const T&>{operand.value};
}

template <class Pass, int WIDTH, class... Taken>
KS_DEVICE void find_totals(Pass& pass, Seat& seat, Taken&... taken) {
    if constexpr (Pass::ks_folds > 0) {
        typedef typename Pass::ks_before Before;
        typedef typename Pass::ks_rule Rule;
        typedef typename Rule::State State;
        Before& before = pass;
        find_totals<Before, WIDTH>(before, seat, taken...);
        State state = Rule::identity();
        KS_EACH_ITEM
        for (int item = 0; item < WIDTH; ++item)
            state = Rule::combine(state, State(TermOf<Before>(before.ks_term(taken.at(item)...))));
        if (!seat.is_in_row) state = Rule::identity();
        combine_row<Rule>(state, seat);
        pass.ks_keep(typename Rule::Total(state));
    }
}

template <class Plan> struct DenseRows {
    int rows, length;

    template <class Body, class... Operands>
    KS_DEVICE void walk(const Operands&... operands) const {
        int row = blockIdx.x * blockDim.y + threadIdx.y, column = threadIdx.x * Plan::WIDTH;
        Seat seat = {row < rows ? row : rows - 1, column < length ? column : length - Plan::WIDTH,
                     column < length, column < length && row < rows};
        run<Body>(seat, take(operands, seat)...);
    }

    template <class Body, class... Taken> static KS_DEVICE void run(Seat& seat, Taken... taken) {
        // A copy past the end must be read before its original is updated.
        if constexpr (Body::ks_updates) __syncthreads();
        Body body;
        find_totals<Body, Plan::WIDTH>(body, seat, taken...);
        if (seat.stores) {
            KS_EACH_ITEM
            for (int item = 0; item < Plan::WIDTH; ++item) body.ks_apply(taken.at(item)...);
        }
        (taken.finish(seat), ...);
    }
};

}  // namespace ks
