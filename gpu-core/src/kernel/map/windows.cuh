// Elementwise kernels that read their neighbours.
//
// A thread computes a patch: WIDTH elements along the fastest axis, times UNROLL along the axis
// STRIP. All of its accesses are plain loads with no branch and no store between them, so the
// compiler loads a neighbour once for the whole patch. A block's patches make a tile, and share the
// rest through the first-level cache. Bad indices are noted as they occur, and raised at the end.

namespace ks {

template <class Plan> struct Patches {
    typedef typename Plan::Index Index;
    static constexpr int WIDTH = Plan::WIDTH, HEIGHT = Plan::UNROLL, STRIP = Plan::STRIP;

    // The numbers of patches along each axis. A tile has `tile_width` of them along the first, and
    // `tile_height` of the `height` that the other axes make together.
    Divisor<Index> patches[Plan::RANK], tile_width, tiles_across;
    Index tile_height, height, extents[Plan::RANK];

    template <class Body, class... Operands>
    KS_DEVICE void walk(const Operands&... operands) const {
        Index column, row = tiles_across.divide(blockIdx.x, column);
        Index x, y = tile_width.divide(threadIdx.x, x);
        x += column * tile_width.value;
        row = row * tile_height + y;
        if (y >= tile_height || x >= patches[0].value || row >= height) return;

        Place<Plan> first;
        first.inside = true;
        first.at[0] = x * WIDTH;
        if constexpr (Plan::RANK > 1) first.template locate<1, Plan::RANK>(row, patches);
        first.at[STRIP] *= HEIGHT;
        Index columns = extents[0] - first.at[0], rows = extents[STRIP] - first.at[STRIP];
        if (WIDTH * HEIGHT == 1 || (columns >= WIDTH && rows >= HEIGHT))
            return visit<Body, WIDTH, HEIGHT>(first, operands...);

        // A patch that the array's end cuts short is taken one element at a time.
        if constexpr (WIDTH * HEIGHT > 1) {
            KS_NO_UNROLL
            for (int k = 0; k < WIDTH * HEIGHT && k / WIDTH < rows; ++k) {
                Place<Plan> place = first;
                place.at[0] += k % WIDTH;
                place.at[STRIP] += k / WIDTH;
                if (k % WIDTH < columns) visit<Body, 1, 1>(place, operands...);
            }
        }
    }

    template <class Body, int ITEMS, int COUNT, class... Operands>
    KS_DEVICE void visit(const Place<Plan>& first, const Operands&... operands) const {
        Place<Plan> places[COUNT];
        KS_UNROLL
        for (int pack = 0; pack < COUNT; ++pack) {
            places[pack] = first;
            places[pack].at[STRIP] += pack;
        }
        compute_and_store<Body, ITEMS, COUNT>(places,
                                              operands.template load<ITEMS, COUNT>(places)...);
    }
};

enum class Edge { Wrap, Clamp, Mirror, Border };

// The element that stands in for `at`, which may lie before the start if `is_before`, or else past
// the end. FAR allows it to be more than one length away.
template <Edge EDGE, bool FAR, class Index>
KS_DEVICE Index stand_in(Index at, Index length, bool is_before) {
    if constexpr (EDGE == Edge::Clamp || EDGE == Edge::Border) {
        return is_before ? max(at, Index(0)) : min(at, length - 1);
    } else if constexpr (FAR) {
        long long period = (long long)length * (EDGE == Edge::Wrap ? 1 : 2);
        long long phase = (at % period + period) % period;
        return Index(phase < length ? phase : period - 1 - phase);
    } else if constexpr (EDGE == Edge::Wrap) {
        return is_before ? (at < 0 ? at + length : at) : at < length ? at : at - length;
    } else {
        return is_before ? (at < 0 ? -1 - at : at) : at < length ? at : length - 1 - (at - length);
    }
}

// A parameter with `#[window]`. RADII are those of its last axes.
template <class Plan, class T, Access ACCESS, Edge EDGE, int... RADII> struct Window {
    typedef typename Plan::Index Index;
    static constexpr int AXES = sizeof...(RADII);

    const T* data;
    unsigned long long* alarm;
    Index strides[Plan::RANK], extents[Plan::RANK];

    struct Excess {
        long long offset, radius;
    };

    // What the snippet sees, from `item` and `pack` of a patch of `items` by `packs` elements.
    struct Neighbours {
        const Window& window;
        const Place<Plan>& first;
        Excess& excess;
        int item, pack, items, packs;

        KS_DEVICE operator T() const { return (*this)((RADII * 0)...); }

        template <class... Offsets> KS_DEVICE T operator()(Offsets... offsets) const {
            static_assert(sizeof...(Offsets) == AXES,
                          "a window takes one offset for each entry of its `radius`");
            const long long given[] = {(long long)offsets...};
            constexpr int radii[] = {RADII...};
            constexpr int POSITIONS[] = {Plan::LAST, Plan::SECOND_LAST, Plan::THIRD_LAST};
            int steps[Plan::RANK] = {};
            KS_UNROLL
            for (int axis = 0; axis < AXES; ++axis) {
                bool is_within = given[axis] >= -radii[axis] && given[axis] <= radii[axis];
                if (!is_within) excess = {given[axis], radii[axis]};
                steps[POSITIONS[AXES - 1 - axis]] = is_within ? int(given[axis]) : 0;
            }
            steps[0] += item;
            steps[Plan::STRIP] += pack;
            return fetch(steps);
        }

        // The element that lies `steps` from the patch's first.
        KS_DEVICE T fetch(const int* steps) const {
            bool is_inside = true;
            Index row = 0;
            KS_UNROLL
            for (int axis = 1; axis < Plan::RANK; ++axis)
                row += reach(axis, steps[axis], axis == Plan::STRIP ? packs : 1, is_inside) *
                       window.strides[axis];
            T value;
            if (ACCESS == PACKED && items > 1 && steps[0] >= 0 && steps[0] < items) {
                typedef Carrier<T, Plan::WIDTH> Whole;
                auto own = bit_cast<Pack<T, Plan::WIDTH>>(
                    Whole(*(const Whole*)(window.data + (row + first.at[0]))));
                value = own.items[0];
                KS_UNROLL
                for (int k = 1; k < Plan::WIDTH; ++k)
                    if (k == steps[0]) value = own.items[k];
            } else {
                Index stride = ACCESS == PACKED || ACCESS == SHIFTED ? 1 : window.strides[0];
                value = window.data[row + reach(0, steps[0], items, is_inside) * stride];
            }
            return EDGE != Edge::Border || is_inside ? value : T();
        }

        // A coordinate. The first `owned` steps stay within the patch, and so within the array.
        KS_DEVICE Index reach(int axis, int steps, int owned, bool& is_inside) const {
            Index at = first.at[axis] + steps, length = window.extents[axis];
            if (steps >= 0 && steps < owned) return at;
            is_inside &= steps < 0 ? at >= 0 : at < length;
            return stand_in<EDGE, Plan::FAR>(at, length, steps < 0);
        }
    };

    template <int ITEMS, int PACKS> struct Patch {
        const Window& window;
        const Place<Plan>& first;
        Excess excess;

        KS_DEVICE Neighbours at(int pack, int item) {
            return {window, first, excess, item, pack, ITEMS, PACKS};
        }
        KS_DEVICE void store(int pack, const Place<Plan>&) const {
            if (pack == PACKS - 1 && excess.offset != 0)
                raise_as(PAST_RADIUS, window.alarm, excess.offset, excess.radius);
        }
    };

    template <int ITEMS, int PACKS>
    KS_DEVICE Patch<ITEMS, PACKS> load(const Place<Plan>* places) const {
        return {*this, places[0], {0, 0}};
    }
};

}  // namespace ks
