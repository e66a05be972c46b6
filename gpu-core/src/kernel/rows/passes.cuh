// Runs a `rowwise!` snippet over a row: a pass for each fold, and a last one that stores.
//
// The snippet's passes are a chain of structs. Each adds the total of one fold to the one before it,
// and `ks_term` runs the snippet as far as the next. A thread has a *share* of the row, which knows
// its packs, and a *source* for each parameter, which knows where their elements are.

namespace ks {

// What the planner makes of a parameter. Any other is fetched from memory where a pass uses it.
template <class Operand> struct Held : Operand {};    // Read once, and kept on the chip.
template <class Operand> struct Steady : Operand {};  // The same all along a row.
template <class Operand> struct PerRow : Operand {};  // A result that has no axes of the row.

// The row's axes come first, then from LEADING those that number the rows.
template <class Plan> struct RowSpace {
    typedef typename Plan::Index Index;
    Index rows, length;
    Divisor<Index> extents[Plan::RANK];
    // The phases say how far each row starts past a pack boundary.
    Index phase, phase_strides[Plan::RANK];
};

// One row, or the neighbours that a pack covers. One past the end stands on the last, and stores
// nothing. Whole packs start at `head`, and the elements before and after them are loose.
template <class Plan> struct Row {
    typedef typename Plan::Index Index;
    typedef Seats<Plan> Seat;
    const RowSpace<Plan>* space;
    Place<Plan> start;
    bool exists;
    Index head, packs;

    KS_DEVICE void find(const RowSpace<Plan>& all, Index number) {
        space = &all;
        exists = number < all.rows;
        start = {};
        start.inside = true;
        start.template locate<Plan::LEADING, Plan::RANK>(exists ? number : all.rows - Seat::STATES,
                                                         all.extents);
        head = 0;
        if constexpr (Plan::PEELED) {
            Index past = all.phase;
            KS_UNROLL
            for (int axis = Plan::LEADING; axis < Plan::RANK; ++axis)
                past += (start.at[axis] & (Seat::STEP - 1)) * all.phase_strides[axis];
            head = -past & (Seat::STEP - 1);
        }
        packs = Index((unsigned long long)(all.length - head) / Seat::STEP);
    }

    KS_DEVICE Place<Plan> element(Index index) const {
        Place<Plan> place = start;
        place.template locate<0, Plan::LEADING>(index, space->extents);
        return place;
    }
    KS_DEVICE Place<Plan> pack(Index index) const { return element(head + index * Seat::STEP); }

    // A row has at least as many lanes as loose elements. The others stand on its first element.
    KS_DEVICE bool has_loose() const { return Seat::lane() < space->length - packs * Seat::STEP; }
    KS_DEVICE Place<Plan> loose() const {
        Index lane = Seat::lane();
        return element(!has_loose() ? 0 : lane < head ? lane : lane + packs * Seat::STEP);
    }
};

template <class Operand> struct Fetching {
    const Operand& operand;

    template <int WIDTH, int COUNT, class Place>
    KS_DEVICE decltype(auto) get(int, const Place* places) const {
        return operand.template load<WIDTH, COUNT>(places);
    }
    template <class Place> KS_DEVICE decltype(auto) get_loose(const Place* place) const {
        return operand.template load<1, 1>(place);
    }
    template <class Team, class Row> KS_DEVICE void finish(Team&, const Row&) const {}
};

template <class T, int STATES> struct Repeating {
    Pack<T, STATES> values;

    template <int, int> KS_DEVICE const Repeating& get(int, const void*) const { return *this; }
    KS_DEVICE const Repeating& get_loose(const void*) const { return *this; }
    KS_DEVICE const T& at(int, int item) const { return values.items[item % STATES]; }
    template <class Place> KS_DEVICE void store(int, const Place&) const {}
    template <class Team, class Row> KS_DEVICE void finish(Team&, const Row&) const {}
};

// The snippet's `i`, which moves along the row's axes alone.
template <class Plan> struct Counting {
    const Counter<Plan>& counter;
    const Place<Plan>* places;

    template <int, int> KS_DEVICE Counting get(int, const Place<Plan>* packs) const {
        return {counter, packs};
    }
    KS_DEVICE Counting get_loose(const Place<Plan>* place) const { return {counter, place}; }

    KS_DEVICE long long at(int pack, int item) const {
        typename Plan::Index count = counter.first;
        KS_UNROLL
        for (int axis = 0; axis < Plan::LEADING; ++axis)
            count += (places[pack].at[axis] + (axis == Plan::PACK_AXIS ? item : 0)) *
                     counter.strides[axis];
        return count;
    }
    KS_DEVICE void store(int, const Place<Plan>&) const {}
    template <class Team, class Row> KS_DEVICE void finish(Team&, const Row&) const {}
};

// Gives each element a result of its own, and stores one of them for the row.
template <class Operand, class T, int STATES> struct Picking {
    const Operand& operand;
    Words<T> picked[STATES];

    template <int WIDTH, int COUNT> struct Candidates {
        Words<T>* picked;
        Words<T> values[COUNT][WIDTH];

        KS_DEVICE T& at(int pack, int item) { return values[pack][item].state; }
        template <class Place> KS_DEVICE void store(int pack, const Place&) const {
            KS_UNROLL
            for (int item = 0; item < WIDTH; ++item)
                picked[item % STATES] =
                    AnyButZero<T>::combine(values[pack][item], picked[item % STATES]);
        }
    };

    template <int WIDTH, int COUNT> KS_DEVICE auto get(int, const void*) {
        Candidates<WIDTH, COUNT> candidates;
        candidates.picked = picked;
        return candidates;
    }
    KS_DEVICE auto get_loose(const void*) { return get<1, 1>(0, nullptr); }

    template <class Team, class Row> KS_DEVICE void finish(Team& team, const Row& row) {
        team.template combine<AnyButZero<T>>(picked);
        if (!team.is_leader() || !row.exists) return;
        Pack<T, STATES> results;
        KS_UNROLL
        for (int k = 0; k < STATES; ++k) results.items[k] = picked[k].state;
        operand.store(results, row.start);
    }
};

// The source of a parameter for one share. Each walk adds its own for those that are `Held`.
template <class Share, class Operand> KS_DEVICE auto open(Share&, const Operand& operand) {
    return Fetching<Operand>{operand};
}

template <class Share, class Plan, class T, Access ACCESS>
KS_DEVICE auto open(Share& share, const Steady<Elements<Plan, T, READ, ACCESS>>& operand) {
    constexpr int STATES = Seats<Plan>::STATES;
    return Repeating<T, STATES>{operand.template load_one<STATES>(share.row.start)};
}

template <class Share, class Plan, class T, Access ACCESS>
KS_DEVICE auto open(Share&, const PerRow<Elements<Plan, T, WRITE, ACCESS>>& operand) {
    return Picking<Elements<Plan, T, WRITE, ACCESS>, T, Seats<Plan>::STATES>{operand};
}

template <class Share, class Plan> KS_DEVICE auto open(Share&, const Counter<Plan>& counter) {
    return Counting<Plan>{counter, nullptr};
}

// Folds the terms of some packs. Those that are not `wanted` are copies of real ones, and are
// computed all the same: with no branch, the compiler can keep a value from one pass for the next.
template <class Pass, class Body, int STATES> struct Folding {
    static constexpr bool STORES = false;
    typedef typename Pass::ks_rule Rule;
    typedef typename Rule::State State;
    const Body* bodies;
    State states[STATES];

    template <class... Items> KS_DEVICE State term(int item, const Items&... items) const {
        const typename Pass::ks_before& before = bodies[item % STATES];
        return State(TermOf<typename Pass::ks_before>(before.ks_term(items...)));
    }

    template <int WIDTH, int COUNT, class Place, class... Loaded>
    KS_DEVICE void visit(const bool* wanted, const Place*, Loaded&&... loaded) {
        KS_UNROLL
        for (int pack = 0; pack < COUNT; ++pack) {
            KS_UNROLL
            for (int k = 0; k < STATES; ++k) {
                State fresh = term(k, loaded.at(pack, k)...);
                KS_EACH_ITEM
                for (int item = k + STATES; item < WIDTH; item += STATES)
                    fresh = Rule::combine(fresh, term(item, loaded.at(pack, item)...));
                fresh = Rule::combine(states[k], fresh);
                if (wanted[pack]) states[k] = fresh;
            }
        }
    }
};

template <class Body, int STATES> struct Storing {
    static constexpr bool STORES = true;
    const Body* bodies;

    template <int WIDTH, int COUNT, class Place, class... Loaded>
    KS_DEVICE void visit(const bool* wanted, const Place* places, Loaded&&... loaded) {
        KS_UNROLL
        for (int pack = 0; pack < COUNT; ++pack) {
            if (!wanted[pack]) continue;
            KS_EACH_ITEM
            for (int item = 0; item < WIDTH; ++item)
                bodies[item % STATES].ks_apply(loaded.at(pack, item)...);
            (loaded.store(pack, places[pack]), ...);
        }
    }
};

template <class Pass, class Body, class Team, class Share, class... Sources>
KS_DEVICE void find_totals(Body* bodies, Team& team, Share& share, Sources&... sources) {
    if constexpr (Pass::ks_folds > 0) {
        typedef typename Pass::ks_rule Rule;
        find_totals<typename Pass::ks_before>(bodies, team, share, sources...);
        Folding<Pass, Body, Team::STATES> folding;
        folding.bodies = bodies;
        KS_UNROLL
        for (int k = 0; k < Team::STATES; ++k) folding.states[k] = Rule::identity();
        share.sweep(folding, sources...);
        team.template combine<Rule>(folding.states);
        KS_UNROLL
        for (int k = 0; k < Team::STATES; ++k)
            static_cast<Pass&>(bodies[k]).ks_keep(typename Rule::Total(folding.states[k]));
    }
}

// Stands in for a team whose threads all have the same results.
struct LeaderAlone {
    bool leads;

    KS_DEVICE bool is_leader() const { return leads; }
    template <class Rule> KS_DEVICE void combine(typename Rule::State*) const {}
};

template <class Body, class Team, class Share, class... Sources>
KS_DEVICE void run_passes(Team& team, Share& share, Sources&... sources) {
    Body bodies[Team::STATES];
    find_totals<Body>(bodies, team, share, sources...);
    Storing<Body, Team::STATES> storing = {bodies};
    if constexpr (Body::ks_is_uniform) {
        LeaderAlone leader = {team.is_leader()};
        share.keep_first();
        share.sweep(storing, sources...);
        (sources.finish(leader, share.row), ...);
    } else {
        share.sweep(storing, sources...);
        (sources.finish(team, share.row), ...);
    }
}

}  // namespace ks
