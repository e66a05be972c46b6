// What all kinds of scan share, and the simplest kind. The scanned axes come first, then
// from LEADING the others. A line is the elements that share their place on those others.

namespace ks {

template <class Plan> struct Scan {
    typedef typename Plan::Index Index;

    unsigned long long* status;
    Divisor<Index> extents[Plan::RANK], lines;
    // `span` counts the lines of a thread, the lanes of a line or its tiles, as the walk has it.
    // A look-back prefetches for the block that is `prefetch_distance` ahead.
    Index length, span, prefetch_distance, is_exclusive;

    KS_DEVICE Place<Plan> line(Index number) const {
        Place<Plan> place = {};
        place.template locate<Plan::LEADING, Plan::RANK>(number, extents);
        return place;
    }

    // Places for COUNT packs of one line, `step` elements apart.
    template <int COUNT>
    KS_DEVICE void spread(Place<Plan>* places, const Place<Plan>& line, Index first, Index step,
                          Index end) const {
        KS_UNROLL
        for (int pack = 0; pack < COUNT; ++pack) {
            places[pack] = line;
            places[pack].template locate<0, Plan::LEADING>(first + pack * step, extents);
            places[pack].inside = first + pack * step < end;
        }
    }

    // Takes `state` over the COUNT elements from `first`, one after another.
    template <class Fold, int COUNT, class Result, class... Operands>
    KS_DEVICE void advance(typename Fold::ks_state& state, const Place<Plan>& line, Index first,
                           const Result& result, const Operands&... operands) const {
        Place<Plan> places[COUNT];
        spread<COUNT>(places, line, first, 1, length);
        KS_UNROLL
        for (int item = 0; item < COUNT; ++item) places[item].inside = true;
        [&](auto&&... loaded) {
            KS_UNROLL
            for (int item = 0; item < COUNT; ++item) {
                typename Fold::ks_state next =
                    Fold::ks_reduce(state, Fold::ks_map(loaded.at(item, 0)...));
                *result.address(places[item]) =
                    Fold::ks_finish(is_exclusive ? state : next, length, first + item, operands...);
                state = next;
            }
        }(operands.template load<1, COUNT>(places)...);
    }
};

// Each line belongs to one thread. On a CPU a thread may take several neighbours in step, so that
// it uses all of each cache line.
template <class Plan> struct Lines {
    typedef typename Plan::Index Index;
    static constexpr int MOST_LINES = Plan::THREADS == 1 ? 256 : 1, UNROLL = Plan::UNROLL;

    Scan<Plan> scan;

    template <class Fold, class... Operands>
    KS_DEVICE void walk(const Operands&... operands) const {
        Index first = (Index(blockIdx.x) * Plan::THREADS + threadIdx.x) * scan.span;
        if (first >= scan.lines.value) return;
        Index count = MOST_LINES == 1 ? 1 : min(scan.span, scan.lines.value - first), at = 0;
        if (count == 1) {
            const Place<Plan> line = scan.line(first);
            typename Fold::ks_state state = Fold::ks_identity();
            KS_NO_UNROLL
            for (; at + UNROLL <= scan.length; at += UNROLL)
                scan.template advance<Fold, UNROLL>(state, line, at, operands...);
            KS_NO_UNROLL
            for (; at < scan.length; ++at)
                scan.template advance<Fold, 1>(state, line, at, operands...);
            return;
        }
        Words<typename Fold::ks_state> states[MOST_LINES];
        for (Index line = 0; line < count; ++line) states[line].state = Fold::ks_identity();
        for (; at < scan.length; ++at)
            for (Index line = 0; line < count; ++line)
                scan.template advance<Fold, 1>(states[line].state, scan.line(first + line), at,
                                               operands...);
    }
};

}  // namespace ks
