// What the snippet sees of a parameter with `#[window]`. Bad offsets are raised after the patch.

namespace ks {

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

// A parameter with `#[window]`. RADII are those of its last axes. If IS_HELD, a patch loads all that
// its elements can reach, and the compiler drops what the snippet does not use.
template <class Plan, class T, Access ACCESS, Edge EDGE, bool IS_HELD, int... RADII> struct Window {
    typedef typename Plan::Index Index;
    static constexpr int AXES = sizeof...(RADII);

    const T* data;
    unsigned long long* alarm;
    Index strides[Plan::RANK], extents[Plan::RANK];

    // The radius of one of the window's axes, and where that axis is among the plan's.
    static constexpr KS_DEVICE int radius_of(int axis) {
        constexpr int radii[] = {RADII...};
        return axis < AXES ? radii[axis] : 0;
    }
    static constexpr KS_DEVICE int position_of(int axis) {
        return axis == AXES - 1   ? Plan::LAST
               : axis == AXES - 2 ? Plan::SECOND_LAST
               : axis == AXES - 3 ? Plan::THIRD_LAST
                                  : -1;
    }
    static constexpr KS_DEVICE int radius_at(int position) {
        int radius = 0;
        for (int axis = 0; axis < AXES; ++axis)
            if (position_of(axis) == position) radius = radius_of(axis);
        return radius;
    }

    struct Excess {
        long long offset, radius;
    };

    // What the snippet sees.
    struct Neighbours {
        const Window& window;
        const Place<Plan>& place;
        Excess& excess;
        // If IS_HELD, the element among the patch's cells, and their pitch along the window's axes.
        const T* own;
        int pitches[3];

        KS_DEVICE operator T() const { return (*this)((RADII * 0)...); }

        template <class... Offsets> KS_DEVICE T operator()(Offsets... offsets) const {
            static_assert(sizeof...(Offsets) == AXES,
                          "a window takes one offset for each entry of its `radius`");
            return at((long long)offsets...);
        }

        KS_DEVICE T at(long long first, long long second = 0, long long third = 0) const {
            const int a = checked<0>(first), b = checked<1>(second), c = checked<2>(third);
            if constexpr (IS_HELD) return own[a * pitches[0] + b * pitches[1] + c * pitches[2]];
            bool is_inside = true;
            Index offset = 0;
            KS_UNROLL
            for (int axis = 0; axis < Plan::RANK; ++axis) {
                const int steps = axis == position_of(0)   ? a
                                  : axis == position_of(1) ? b
                                  : axis == position_of(2) ? c
                                                           : 0;
                offset += window.reach(place, axis, steps, 1, is_inside);
            }
            return window.value(window.data[offset], is_inside);
        }

        template <int AXIS> KS_DEVICE int checked(long long offset) const {
            constexpr int RADIUS = radius_of(AXIS);
            if (offset >= -RADIUS && offset <= RADIUS) return int(offset);
            excess = {offset, RADIUS};
            return 0;
        }
    };

    // The offset in memory for `steps` along an axis. The first `owned` stay within the array.
    KS_DEVICE Index reach(const Place<Plan>& first, int axis, int steps, int owned,
                          bool& is_inside) const {
        const Index stride =
            axis == 0 && (ACCESS == PACKED || ACCESS == SHIFTED) ? 1 : strides[axis];
        const Index at = first.at[axis] + steps, length = extents[axis];
        if (steps >= 0 && steps < owned) return at * stride;
        is_inside &= steps < 0 ? at >= 0 : at < length;
        return stand_in<EDGE, Plan::FAR>(at, length, steps < 0) * stride;
    }

    static KS_DEVICE T value(T found, bool is_inside) {
        return EDGE != Edge::Border || is_inside ? found : T();
    }

    template <int ITEMS, int PACKS> struct Patch {
        static constexpr KS_DEVICE int owned(int position) {
            return position == 0 ? ITEMS : position == Plan::STRIP ? PACKS : 1;
        }
        static constexpr KS_DEVICE int halo(int position) {
            return IS_HELD ? radius_at(position) : 0;
        }
        static constexpr KS_DEVICE int pitch(int position) {
            int cells = position < 0 ? 0 : 1;
            for (int axis = 0; axis < position; ++axis) cells *= owned(axis) + 2 * halo(axis);
            return cells;
        }
        static constexpr KS_DEVICE int first_own() {
            int cell = 0;
            for (int axis = 0; axis < Plan::RANK; ++axis) cell += halo(axis) * pitch(axis);
            return cell;
        }

        const Window& window;
        const Place<Plan>& first;
        Excess excess = {};
        T cells[pitch(Plan::RANK)];

        KS_DEVICE Patch(const Window& window, const Place<Plan>& first)
            : window(window), first(first) {
            if constexpr (IS_HELD) fill<Plan::RANK - 1>(0, 0, true);
        }

        // Loads the cells from `cell` on that differ only along the axes up to POSITION.
        template <int POSITION> KS_DEVICE void fill(int cell, Index offset, bool is_inside) {
            constexpr int HALO = halo(POSITION), OWNED = owned(POSITION), PITCH = pitch(POSITION);
            constexpr bool IS_PACKED = POSITION == 0 && ACCESS == PACKED && ITEMS > 1;
            KS_UNROLL
            for (int steps = -HALO; steps < OWNED + HALO; ++steps) {
                bool stays_inside = is_inside;
                const Index further =
                    offset + window.reach(first, POSITION, steps, Plan::ENDS == MASKED ? 1 : OWNED,
                                          stays_inside);
                if constexpr (POSITION > 0)
                    fill<POSITION - 1>(cell + (HALO + steps) * PITCH, further, stays_inside);
                else if (!IS_PACKED || steps < 0 || steps >= OWNED)
                    cells[cell + HALO + steps] = value(window.data[further], stays_inside);
            }
            if constexpr (IS_PACKED) {
                typedef Carrier<T, ITEMS> Whole;
                const Whole own = *(const Whole*)(window.data + (offset + first.at[0]));
                const auto pack = bit_cast<Pack<T, ITEMS>>(own);
                KS_UNROLL
                for (int item = 0; item < ITEMS; ++item)
                    cells[cell + HALO + item] = value(pack.items[item], is_inside);
            }
        }

        KS_DEVICE Neighbours at(int pack, int item) {
            constexpr int FIRST = first_own(), DOWN = pitch(Plan::STRIP);
            constexpr int A = pitch(position_of(0)), B = pitch(position_of(1)),
                          C = pitch(position_of(2));
            return {window, first, excess, cells + FIRST + pack * DOWN + item, {A, B, C}};
        }

        KS_DEVICE void store(int pack, const Place<Plan>&) const {
            if (pack == 0 && excess.offset != 0)
                raise_as(PAST_RADIUS, window.alarm, excess.offset, excess.radius);
        }
    };

    template <int ITEMS, int PACKS>
    KS_DEVICE Patch<ITEMS, PACKS> load(const Place<Plan>* places) const {
        static_assert(IS_HELD || ITEMS * PACKS == 1, "only a held window has a larger patch");
        return {*this, places[0]};
    }
};

}  // namespace ks
