// Elementwise kernels whose operands disagree on the fastest axis. A block takes a square of axes
// 0 and 1; STAGED operands are read along axis 1 and turned in shared memory.

namespace ks {

template <class Plan> struct Tiles {
    typedef typename Plan::Index Index;
    static constexpr int SIDE = Plan::TILE, COUNT = Plan::UNROLL, ROWS_A_PASS = Plan::THREADS / SIDE;

    // The first two extents count tiles.
    Divisor<Index> extents[Plan::RANK];
    Index width, height;

    template <class Body, class... Operands> KS_DEVICE void walk(const Operands&... operands) const {
        Place<Plan> corner;
        corner.template locate<0, Plan::RANK>(blockIdx.x, extents);
        corner.at[0] *= SIDE;
        corner.at[1] *= SIDE;
        if (corner.at[0] + SIDE <= width && corner.at[1] + SIDE <= height) visit<Body, true>(corner, operands...);
        else visit<Body, false>(corner, operands...);
    }

    template <class Body, bool WHOLE, class... Operands>
    KS_DEVICE void visit(const Place<Plan>& corner, const Operands&... operands) const {
        Place<Plan> along[COUNT], across[COUNT];
        int column = threadIdx.x % SIDE, row = threadIdx.x / SIDE;
        KS_UNROLL
        for (int pass = 0; pass < COUNT; ++pass) {
            along[pass] = within<WHOLE>(corner, column, row + pass * ROWS_A_PASS);
            across[pass] = within<WHOLE>(corner, row + pass * ROWS_A_PASS, column);
        }
        finish<Body>(along, operands.template load<1, COUNT>(Operands::IS_STAGED ? across : along)...);
    }

    template <class Body, class... Loaded> static KS_DEVICE void finish(const Place<Plan>* places, Loaded&&... loaded) {
        (turn(loaded), ...);
        KS_UNROLL
        for (int pass = 0; pass < COUNT; ++pass) {
            if (!places[pass].inside) continue;
            Body::ks_apply(loaded.at(pass, 0)...);
            (loaded.store(pass, places[pass]), ...);
        }
    }

    template <bool WHOLE> KS_DEVICE Place<Plan> within(Place<Plan> place, int x, int y) const {
        place.at[0] += x;
        place.at[1] += y;
        place.inside = WHOLE || (place.at[0] < width && place.at[1] < height);
        return place;
    }

    template <class Loaded> static KS_DEVICE void turn(const Loaded&) {}

    template <class T> static KS_DEVICE void turn(Packs<Elements<Plan, T, READ, STAGED>, T, 1, COUNT>& loaded) {
        // The padding puts the elements of a column in different banks.
        __shared__ Pack<T, 1> tile[SIDE][SIDE + (sizeof(T) < 4 ? 4 / sizeof(T) : 1)];
        int column = threadIdx.x % SIDE, row = threadIdx.x / SIDE;
        KS_UNROLL
        for (int pass = 0; pass < COUNT; ++pass) tile[row + pass * ROWS_A_PASS][column] = loaded.packs[pass];
        __syncthreads();
        KS_UNROLL
        for (int pass = 0; pass < COUNT; ++pass) loaded.packs[pass] = tile[column][row + pass * ROWS_A_PASS];
        // The next operand of this type uses the same tile.
        __syncthreads();
    }
};

}  // namespace ks
