// Elementwise kernels whose operands disagree on the fastest axis. The axes before LEADING make the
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

    template <class Body, class... Operands>
    KS_DEVICE void walk(const Operands&... operands) const {
        Index column, row = tiles_across.divide(blockIdx.x, column);
        Index left = column * tile_width.value, top = row * tile_height.value;
        if constexpr (SIDE > 0) {
            if (left + SIDE <= width && top + SIDE <= height)
                return visit<Body, true>(left, top, operands...);
        }
        visit<Body, false>(left, top, operands...);
    }

    template <class Body, bool WHOLE, class... Operands>
    KS_DEVICE void visit(Index left, Index top, const Operands&... operands) const {
        Share along = share<WHOLE, false>(left, top), down = share<WHOLE, true>(left, top);
        finish<Body>(
            along, down,
            operands.template load<1, COUNT>(Operands::IS_STAGED ? down.places : along.places)...);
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

    // Neighbouring threads get neighbours along a row, or DOWN a column. Each pass covers as many
    // whole rows or columns as the block has threads for.
    template <bool WHOLE, bool DOWN> KS_DEVICE Share share(Index left, Index top) const {
        Index fast = threadIdx.x % (SIDE > 0 ? SIDE : 1),
              first = threadIdx.x / (SIDE > 0 ? SIDE : 1);
        Index step = Plan::THREADS / (SIDE > 0 ? SIDE : 1), end = SIDE, tile_rows = SIDE;
        if constexpr (SIDE == 0) {
            const Divisor<Index>& run = DOWN ? tile_height : tile_width;
            step = run.divide(Plan::THREADS, fast), first = run.divide(threadIdx.x, fast);
            end = first < step ? (DOWN ? tile_width : tile_height).value : 0,
            tile_rows = tile_height.value;
        }
        end = fast < (DOWN ? height - top : width - left)
                  ? min(end, DOWN ? width - left : height - top)
                  : 0;

        Share mine;
        KS_UNROLL
        for (int pass = 0; pass < COUNT; ++pass) {
            Index slow = first + pass * step, x = DOWN ? slow : fast, y = DOWN ? fast : slow;
            mine.places[pass].template locate<0, Plan::LEADING>(left + x, extents);
            mine.places[pass].template locate<Plan::LEADING, Plan::RANK>(top + y, extents);
            mine.places[pass].inside = WHOLE || slow < end;
            // An odd pitch puts the elements of a row in different banks.
            mine.cells[pass] = int(x * (tile_rows | 1) + y);
        }
        return mine;
    }

    template <class Loaded> static KS_DEVICE void turn(const Loaded&, const Share&, const Share&) {}

    template <class T>
    static KS_DEVICE void turn(Packs<Elements<Plan, T, READ, STAGED>, T, 1, COUNT>& loaded,
                               const Share& along, const Share& down) {
        __shared__ Pack<T, 1> tile[(COUNT + 1) * Plan::THREADS];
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
