// Elementwise kernels whose operands disagree on the fastest axis. The axes before KEPT make the
// width of a matrix and the others its height, and a block takes one tile of it. STAGED operands
// are read down the tile and turned in shared memory.

namespace ks {

template <class Plan> struct Tiles {
    typedef typename Plan::Index Index;
    // Tiles are squares of this side, or if it is 0, cut to fit a narrow or flat matrix.
    static constexpr int SIDE = Plan::TILE, COUNT = Plan::UNROLL;

    Divisor<Index> extents[Plan::RANK], tiles_across, tile_width, tile_height;
    Index width, height;

    // A thread's elements of a tile, and where each goes in shared memory.
    struct Share {
        Place<Plan> places[COUNT];
        int cells[COUNT];
    };

    template <class Body, class... Operands> KS_DEVICE void walk(const Operands&... operands) const {
        Index column, row = tiles_across.divide(blockIdx.x, column);
        Index left = column * tile_width.value, top = row * tile_height.value;
        if constexpr (SIDE > 0) {
            if (left + SIDE <= width && top + SIDE <= height) return visit<Body, true>(left, top, operands...);
        }
        visit<Body, false>(left, top, operands...);
    }

    template <class Body, bool WHOLE, class... Operands>
    KS_DEVICE void visit(Index left, Index top, const Operands&... operands) const {
        Share along = share<WHOLE, false>(left, top), down = share<WHOLE, true>(left, top);
        finish<Body>(along, down, operands.template load<1, COUNT>(Operands::IS_STAGED ? down.places : along.places)...);
    }

    template <class Body, class... Loaded>
    static KS_DEVICE void finish(const Share& along, const Share& down, Loaded&&... loaded) {
        (turn(loaded, along, down), ...);
        KS_UNROLL
        for (int pass = 0; pass < COUNT; ++pass) {
            if (!along.places[pass].inside) continue;
            Body::ks_apply(loaded.at(pass, 0)...);
            (loaded.store(pass, along.places[pass]), ...);
        }
    }

    // Neighbouring threads get neighbours along a row, or DOWN a column.
    template <bool WHOLE, bool DOWN> KS_DEVICE Share share(Index left, Index top) const {
        Share mine;
        KS_UNROLL
        for (int pass = 0; pass < COUNT; ++pass) {
            Index fast, slow, tile_rows = SIDE > 0 ? SIDE : tile_height.value;
            bool in_tile = true;
            if constexpr (SIDE > 0) {
                fast = threadIdx.x % SIDE, slow = threadIdx.x / SIDE + pass * (Plan::THREADS / SIDE);
            } else {
                slow = (DOWN ? tile_height : tile_width).divide(pass * Plan::THREADS + threadIdx.x, fast);
                in_tile = slow < (DOWN ? tile_width : tile_height).value;
            }
            Index x = DOWN ? slow : fast, y = DOWN ? fast : slow;
            mine.places[pass].template locate<0, Plan::KEPT>(left + x, extents);
            mine.places[pass].template locate<Plan::KEPT, Plan::RANK>(top + y, extents);
            mine.places[pass].inside = WHOLE || (in_tile && left + x < width && top + y < height);
            // An odd pitch puts the elements of a row in different banks.
            mine.cells[pass] = int(x * (tile_rows | 1) + y);
        }
        return mine;
    }

    template <class Loaded> static KS_DEVICE void turn(const Loaded&, const Share&, const Share&) {}

    template <class T>
    static KS_DEVICE void turn(Packs<Elements<Plan, T, READ, STAGED>, T, 1, COUNT>& loaded, const Share& along, const Share& down) {
        __shared__ Pack<T, 1> tile[COUNT * Plan::THREADS + 64];
        KS_UNROLL
        for (int pass = 0; pass < COUNT; ++pass)
            if (SIDE > 0 || down.places[pass].inside) tile[down.cells[pass]] = loaded.packs[pass];
        __syncthreads();
        KS_UNROLL
        for (int pass = 0; pass < COUNT; ++pass)
            if (SIDE > 0 || along.places[pass].inside) loaded.packs[pass] = tile[along.cells[pass]];
        // The next operand of this type uses the same tile.
        __syncthreads();
    }
};

}  // namespace ks
