// Elementwise kernels that read their neighbours.
//
// A thread computes a patch: WIDTH elements along the fastest axis, times UNROLL along the axis
// STRIP. It loads each neighbour into a register once for the whole patch. A block's patches make a
// tile, and share the rest through the first-level cache.

namespace ks {

// What a plan does where the array's end cuts a patch short.
enum Ends {
    SINGLY,  // The patch is taken one element at a time.
    PEELED,  // The same, and each run along the first axis starts its packs where they are aligned.
    MASKED,  // Any patch may lack some rows. STAGED results are turned in shared memory.
};

template <class Plan> struct Patches {
    typedef typename Plan::Index Index;
    static constexpr int WIDTH = Plan::WIDTH, HEIGHT = Plan::UNROLL, STRIP = Plan::STRIP;

    // The numbers of patches along each axis. A tile has `tile_width` of them along the first, and
    // `tile_height` of the `height` that the other axes make together. While it stores what is
    // STAGED, `down` threads go along those, and `columns_at_once` groups of them side by side.
    Divisor<Index> patches[Plan::RANK], tile_width, tiles_across, down;
    Index tile_height, height, columns_at_once, extents[Plan::RANK];
    // If PEELED, these say how far each run starts past a pack boundary.
    Index phase, phase_strides[Plan::RANK];

    // The first element of a patch.
    KS_DEVICE Place<Plan> corner(Index column, Index row) const {
        Place<Plan> first;
        first.inside = true;
        first.at[0] = column * WIDTH;
        if constexpr (Plan::RANK > 1) first.template locate<1, Plan::RANK>(row, patches);
        first.at[STRIP] *= HEIGHT;
        if constexpr (Plan::ENDS == PEELED) {
            Index past = phase;
            KS_UNROLL
            for (int axis = 1; axis < Plan::RANK; ++axis)
                past += (first.at[axis] & (WIDTH - 1)) * phase_strides[axis];
            first.at[0] -= past & (WIDTH - 1);
        }
        return first;
    }

    // A thread's patch, as the tile's first and its own place in the tile.
    struct Seat {
        Index left, top, x, y;
    };

    template <class Body, class... Operands>
    KS_DEVICE void walk(const Operands&... operands) const {
        Seat seat;
        seat.top = tiles_across.divide(blockIdx.x, seat.left) * tile_height;
        seat.left *= tile_width.value;
        seat.y = tile_width.divide(threadIdx.x, seat.x);
        const Index column = seat.left + seat.x, row = seat.top + seat.y;
        const bool exists = seat.y < tile_height && column < patches[0].value && row < height;
        if constexpr (Plan::ENDS == MASKED) {
            Place<Plan> places[HEIGHT];
            spread<HEIGHT>(places, exists ? corner(column, row) : corner(0, 0));
            KS_UNROLL
            for (int pack = 0; pack < HEIGHT; ++pack)
                places[pack].inside = exists && places[pack].at[STRIP] < extents[STRIP];
            visit_masked<Body>(seat, places, operands.template load<1, HEIGHT>(places)...);
        } else if (exists) {
            visit_or_split<Body>(corner(column, row), operands...);
        }
    }

    template <int COUNT>
    static KS_DEVICE void spread(Place<Plan>* places, const Place<Plan>& first) {
        KS_UNROLL
        for (int pack = 0; pack < COUNT; ++pack) {
            places[pack] = first;
            places[pack].at[STRIP] += pack;
        }
    }

    template <class Body, int ITEMS, int COUNT, class... Operands>
    KS_DEVICE void visit(const Place<Plan>& first, const Operands&... operands) const {
        Place<Plan> places[COUNT];
        spread<COUNT>(places, first);
        compute_and_store<Body, ITEMS, COUNT>(places,
                                              operands.template load<ITEMS, COUNT>(places)...);
    }

    template <class Body, class... Operands>
    KS_DEVICE void visit_or_split(const Place<Plan>& first, const Operands&... operands) const {
        const bool starts_inside = Plan::ENDS != PEELED || first.at[0] >= 0;
        const Index columns = extents[0] - first.at[0], rows = extents[STRIP] - first.at[STRIP];
        if (WIDTH * HEIGHT == 1 || (starts_inside && columns >= WIDTH && rows >= HEIGHT))
            return visit<Body, WIDTH, HEIGHT>(first, operands...);
        if constexpr (WIDTH * HEIGHT > 1) {
            KS_NO_UNROLL
            for (int k = 0; k < WIDTH * HEIGHT && k / WIDTH < rows; ++k) {
                Place<Plan> place = first;
                place.at[0] += k % WIDTH;
                place.at[STRIP] += k / WIDTH;
                if (place.at[0] >= 0 && k % WIDTH < columns) visit<Body, 1, 1>(place, operands...);
            }
        }
    }

    template <class Body, class... Loaded>
    KS_DEVICE void visit_masked(const Seat& seat, const Place<Plan>* places,
                                Loaded&&... loaded) const {
        KS_UNROLL
        for (int pack = 0; pack < HEIGHT; ++pack)
            if (places[pack].inside) Body::ks_apply(loaded.at(pack, 0)...);
        (store(seat, places, loaded), ...);
    }

    template <class Loaded>
    KS_DEVICE void store(const Seat&, const Place<Plan>* places, const Loaded& loaded) const {
        KS_UNROLL
        for (int pack = 0; pack < HEIGHT; ++pack)
            if (places[pack].inside) loaded.store(pack, places[pack]);
    }

    template <class T, Role ROLE>
    KS_DEVICE void store(const Seat& seat, const Place<Plan>* places,
                         const Packs<Elements<Plan, T, ROLE, STAGED>, T, 1, HEIGHT>& loaded) const {
        __shared__ Pack<T, 1> tile[(HEIGHT + 1) * Plan::THREADS];
        // An odd pitch spreads a warp's columns over the banks.
        const int length = int(tile_height) * HEIGHT, pitch = length | 1;
        KS_UNROLL
        for (int pack = 0; pack < HEIGHT; ++pack)
            if (places[pack].inside)
                tile[seat.x * pitch + seat.y * HEIGHT + pack] = loaded.packs[pack];
        __syncthreads();

        const Index columns = min(tile_width.value, patches[0].value - seat.left);
        Index along, first_column = down.divide(threadIdx.x, along);
        KS_NO_UNROLL
        for (; first_column < columns_at_once && along < length; along += Plan::THREADS) {
            const Index row = seat.top + along / HEIGHT;
            if (row >= height) break;
            Place<Plan> place = corner(0, row);
            place.at[STRIP] += along % HEIGHT;
            if (place.at[STRIP] >= extents[STRIP]) continue;
            KS_NO_UNROLL
            for (Index x = first_column; x < columns; x += columns_at_once) {
                place.at[0] = seat.left + x;
                loaded.operand.store(tile[x * pitch + along], place);
            }
        }
        // The next result of this type uses the same tile.
        __syncthreads();
    }
};

}  // namespace ks
