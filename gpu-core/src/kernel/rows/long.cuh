// Rows of any length, shared by one block or by several. Parameters that are `Held` wait in shared
// memory between the passes, and the others are read again.

namespace ks {

#if !defined(KERNELSMITH_CPU) && __CUDA_ARCH__ >= 800
// Whether `copy_soon` moves a `T` without passing it through a register.
template <class T>
constexpr bool COPIES_ALONE = sizeof(T) == alignof(T) && sizeof(T) >= 4 && sizeof(T) <= 16;

template <class T> KS_DEVICE void copy_soon(T* shared, const T* global) {
    unsigned target = __cvta_generic_to_shared(shared);
    if constexpr (sizeof(T) == 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(target), "l"(global));
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(target), "l"(global),
                     "n"(sizeof(T)));
}
KS_DEVICE void await_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }
#else
template <class T> constexpr bool COPIES_ALONE = false;
template <class T> KS_DEVICE void copy_soon(T* shared, const T* global) { *shared = *global; }
KS_DEVICE void await_copies() {}
#endif

// `count` packs of a row, LANES apart.
template <class Plan> struct LongShare {
    typedef typename Plan::Index Index;
    Row<Plan> row;
    Index first, count;
    bool has_loose;
    // An empty row is given one element of zeros, which leaves the results but is in no fold.
    bool is_empty;
    // The shared memory that no parameter has claimed yet, and the packs that each gets there.
    unsigned char* unclaimed;
    int depth;

    KS_DEVICE Place<Plan> place(Index pack) const { return row.pack(first + pack * Plan::LANES); }
    KS_DEVICE void keep_first() { count = count > 0, has_loose = false; }

    template <class Visitor, class... Sources>
    KS_DEVICE void sweep(Visitor& visitor, Sources&... sources) const {
        if (is_empty && !Visitor::STORES) return;
        Index pack = 0;
        KS_NO_UNROLL
        for (; pack + Plan::UNROLL <= count; pack += Plan::UNROLL)
            visit<Plan::UNROLL>(pack, visitor, sources...);
        if constexpr (Plan::UNROLL > 1) {
            KS_NO_UNROLL
            for (; pack < count; ++pack) visit<1>(pack, visitor, sources...);
        }
        if constexpr (Plan::PEELED) {
            Place<Plan> loose = row.loose();
            if (has_loose)
                visitor.template visit<1, 1>(&has_loose, &loose, sources.get_loose(&loose)...);
        }
    }

    template <int COUNT, class Visitor, class... Sources>
    KS_DEVICE void visit(Index pack, Visitor& visitor, Sources&... sources) const {
        Place<Plan> places[COUNT];
        bool wanted[COUNT];
        KS_UNROLL
        for (int k = 0; k < COUNT; ++k) {
            places[k] = place(pack + k);
            wanted[k] = true;
        }
        visitor.template visit<Plan::WIDTH, COUNT>(
            wanted, places, sources.template get<Plan::WIDTH, COUNT>(int(pack), places)...);
    }
};

// Each thread has a column of shared memory to itself, so no barrier guards it.
template <class Plan, class T, Role ROLE, Access ACCESS> struct InSharedMemory {
    typedef Elements<Plan, T, ROLE, ACCESS> Operand;
    typedef Carrier<T, Plan::WIDTH> Cell;
    const Operand& operand;
    Cell* column;
    Packs<Operand, T, 1, 1> loose;

    KS_DEVICE InSharedMemory(LongShare<Plan>& share, const Operand& operand)
        : operand(operand), column((Cell*)share.unclaimed + threadIdx.x), loose(operand) {
        share.unclaimed += share.depth * Plan::THREADS * sizeof(Cell);
        fill(share);
        if constexpr (Plan::PEELED) {
            Place<Plan> place = share.row.loose();
            place.inside = share.has_loose;
            loose.packs[0] = operand.template load_one<1>(place);
        }
    }

    KS_DEVICE void fill(const LongShare<Plan>& share) const {
        constexpr int IN_FLIGHT = Plan::WIDTH > 1 ? 4 : 16;
        int count = int(share.count);
        if constexpr ((ACCESS == PACKED || Plan::WIDTH == 1) && COPIES_ALONE<Cell>) {
            for (int pack = 0; pack < count; ++pack)
                copy_soon(column + pack * Plan::THREADS,
                          (const Cell*)operand.address(share.place(pack)));
        } else if constexpr (COPIES_ALONE<T>) {
            for (int pack = 0; pack < count; ++pack) {
                const T* items = operand.address(share.place(pack));
                KS_UNROLL
                for (int item = 0; item < Plan::WIDTH; ++item)
                    copy_soon((T*)(column + pack * Plan::THREADS) + item,
                              items + item * operand.stride(Plan::PACK_AXIS));
            }
        } else {
            KS_NO_UNROLL
            for (int first = 0; first < count; first += IN_FLIGHT) {
                Place<Plan> places[IN_FLIGHT];
                KS_UNROLL
                for (int k = 0; k < IN_FLIGHT; ++k)
                    places[k] = share.place(min(first + k, count - 1));
                auto loaded = operand.template load<Plan::WIDTH, IN_FLIGHT>(places);
                KS_UNROLL
                for (int k = 0; k < IN_FLIGHT; ++k)
                    if (first + k < count)
                        column[(first + k) * Plan::THREADS] = bit_cast<Cell>(loaded.packs[k]);
            }
        }
    }

    template <int WIDTH, int COUNT> KS_DEVICE auto get(int first, const void*) const {
        Packs<Operand, T, WIDTH, COUNT> loaded(operand);
        KS_UNROLL
        for (int k = 0; k < COUNT; ++k)
            loaded.packs[k] = bit_cast<Pack<T, WIDTH>>(Cell(column[(first + k) * Plan::THREADS]));
        return loaded;
    }
    KS_DEVICE auto& get_loose(const void*) { return loose; }
    template <class Team, class Row> KS_DEVICE void finish(Team&, const Row&) const {}
};

template <class Plan, class T, Role ROLE, Access ACCESS>
KS_DEVICE auto open(LongShare<Plan>& share, const Held<Elements<Plan, T, ROLE, ACCESS>>& operand) {
    return InSharedMemory<Plan, T, ROLE, ACCESS>(share, operand);
}

template <class Plan> struct LongRows {
    typedef typename Plan::Index Index;
    typedef Seats<Plan> Seat;
    Mailboxes mailboxes;
    RowSpace<Plan> space;
    // A team of `parts` blocks takes `rounds` groups of rows in turn. Each thread has up to `depth`
    // packs of a row.
    Index groups, rounds, depth, is_empty;
    Divisor<Index> parts;

    template <class Body, class... Operands>
    KS_DEVICE void walk(const Operands&... operands) const {
        GridTeam<Plan> team(mailboxes, parts);
        Index first = team.number * rounds, end = first + min(rounds, groups - first);
        KS_NO_UNROLL
        for (Index group = first; group < end; ++group) {
            LongShare<Plan> share = share_of(group, team.part);
            run<Body>(team, group == first, share, open(share, operands)...);
        }
        team.leave();
    }

    KS_DEVICE LongShare<Plan> share_of(Index group, Index part) const {
        LongShare<Plan> share;
        share.row.find(space, group * Seat::ROWS + Seat::slot() * Seat::STATES);
        share.first = part * depth * Plan::LANES + Seat::lane();
        Index left = share.row.exists ? share.row.packs - share.first : 0;
        share.count = left > 0 ? min(depth, (left + Plan::LANES - 1) / Plan::LANES) : 0;
        share.has_loose = Plan::PEELED && part == 0 && share.row.exists && share.row.has_loose();
        share.is_empty = is_empty;
        share.depth = int(depth);
        if constexpr (Plan::HELD != 0) {
            extern __shared__ __align__(16) unsigned char ks_held[];
            share.unclaimed = ks_held;
        }
        return share;
    }

    template <class Body, class... Sources>
    KS_DEVICE void run(GridTeam<Plan>& team, bool is_first, LongShare<Plan>& share,
                       Sources... sources) const {
        if (is_first) team.join();
        if constexpr (Plan::HELD != 0) await_copies();
        run_passes<Body>(team, share, sources...);
    }
};

}  // namespace ks
