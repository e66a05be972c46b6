// Rows that fit in the registers of a part of a warp, a warp or a block.

namespace ks {

// UNROLL packs of a row, LANES apart. Those past its end are copies of the last.
template <class Plan> struct ShortShare {
    typedef typename Plan::Index Index;
    Row<Plan> row;
    Place<Plan> places[Plan::UNROLL], loose;
    bool is_inside[Plan::UNROLL];

    KS_DEVICE void find(const RowSpace<Plan>& space, Index number) {
        row.find(space, number);
        KS_UNROLL
        for (int pack = 0; pack < Plan::UNROLL; ++pack) {
            Index index = Seats<Plan>::lane() + pack * Plan::LANES;
            is_inside[pack] = index < row.packs;
            places[pack] = row.pack(is_inside[pack] ? index : row.packs - 1);
        }
        if constexpr (Plan::PEELED) loose = row.loose();
    }

    KS_DEVICE void keep_first() {
        KS_UNROLL
        for (int pack = 1; pack < Plan::UNROLL; ++pack) is_inside[pack] = false;
    }

    template <class Visitor, class... Sources>
    KS_DEVICE void sweep(Visitor& visitor, Sources&... sources) const {
        bool wanted[Plan::UNROLL], is_real = row.exists || !Visitor::STORES;
        KS_UNROLL
        for (int pack = 0; pack < Plan::UNROLL; ++pack) wanted[pack] = is_inside[pack] && is_real;
        visitor.template visit<Plan::WIDTH, Plan::UNROLL>(
            wanted, places, sources.template get<Plan::WIDTH, Plan::UNROLL>(0, places)...);
        if constexpr (Plan::PEELED) {
            bool is_wanted = row.has_loose() && is_real;
            visitor.template visit<1, 1>(&is_wanted, &loose, sources.get_loose(&loose)...);
        }
    }
};

template <class Whole, class Loose> struct InRegisters {
    Whole packs;
    Loose loose;

    template <int, int> KS_DEVICE Whole& get(int, const void*) { return packs; }
    KS_DEVICE Loose& get_loose(const void*) { return loose; }
    template <class Team, class Row> KS_DEVICE void finish(Team&, const Row&) const {}
};

template <class Plan, class Operand>
KS_DEVICE auto open(ShortShare<Plan>& share, const Held<Operand>& operand) {
    auto packs = operand.template load<Plan::WIDTH, Plan::UNROLL>(share.places);
    if constexpr (Plan::PEELED) {
        auto loose = operand.template load<1, 1>(&share.loose);
        return InRegisters<decltype(packs), decltype(loose)>{packs, loose};
    } else {
        return InRegisters<decltype(packs), bool>{packs, false};
    }
}

template <class Plan> struct ShortRows {
    typedef typename Plan::Index Index;
    typedef Seats<Plan> Seat;
    RowSpace<Plan> space;

    // A thread takes BATCH rows, and loads all of them before it computes any.
    template <class Body, int TAKEN = 0, class... Operands>
    KS_DEVICE void walk(const Operands&... operands) const {
        Index group = Index(blockIdx.x) * Plan::BATCH + Plan::BATCH - 1 - TAKEN;
        ShortShare<Plan> share;
        share.find(space, group * Seat::ROWS + Seat::slot() * Seat::STATES);
        run<Body, TAKEN, Operands...>(share, operands..., open(share, operands)...);
    }

    template <class Operand>
    using Source = decltype(open(*(ShortShare<Plan>*)0, *(const Operand*)0));

    template <class Body, int TAKEN, class... Operands>
    KS_DEVICE void run(ShortShare<Plan>& share, const Operands&... operands,
                       Source<Operands>... sources) const {
        if constexpr (TAKEN + 1 < Plan::BATCH) walk<Body, TAKEN + 1>(operands...);
        // A copy past the end must be read before its original is updated.
        else if constexpr (Body::ks_updates)
            __syncthreads();
        BlockTeam<Plan> team;
        run_passes<Body>(team, share, sources...);
    }
};

}  // namespace ks
