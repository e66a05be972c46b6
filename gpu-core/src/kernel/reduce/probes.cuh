// Combines a few of a reduction's real elements in different orders, for the host to compare.

namespace ks {

template <class Plan> struct Probes {
    typedef typename Plan::Index Index;
    Split<Plan> split;

    // Each block writes one probe. `laws.rs` knows its values by their order.
    template <class Fold, class Result, class... Operands>
    KS_DEVICE void walk(const Result& result, const Operands&... operands) const {
        typedef typename Fold::ks_state State;
        Index probe = blockIdx.x;
        State a = sample<Fold>(probe, 0, operands...), b = sample<Fold>(probe, 1, operands...);
        State c = sample<Fold>(probe, 2, operands...), none = Fold::ks_identity();
        State values[] = {a,
                          b,
                          c,
                          Fold::ks_reduce(a, b),
                          Fold::ks_reduce(b, a),
                          Fold::ks_reduce(Fold::ks_reduce(a, b), c),
                          Fold::ks_reduce(a, Fold::ks_reduce(b, c)),
                          Fold::ks_reduce(none, a),
                          Fold::ks_reduce(a, none),
                          none,
                          Fold::ks_reduce(none, none)};
        constexpr int COUNT = sizeof(values) / sizeof(State);
        for (int k = 0; k < COUNT; ++k) {
            Words<State> value(values[k]);
            for (int word = 0; word < value.COUNT; ++word)
                split.partials[(probe * COUNT + k) * value.COUNT + word] = value.words[word];
            static_cast<typename Fold::ks_result*>(start_of(result))[probe * COUNT + k] =
                Fold::ks_finish(values[k], split.length, operands...);
        }
    }

    // The probes are spread over all the elements, and the three of each belong to one output.
    template <class Fold, class... Operands>
    KS_DEVICE typename Fold::ks_state sample(Index probe, int which,
                                             const Operands&... operands) const {
        Index element = probe * split.span,
              gap = split.length < 4 ? 1 : split.length / 4 + probe % 2;
        Place<Plan> place = {};
        place.template locate<0, Plan::LEADING>((element + which * gap) % split.length,
                                                split.extents);
        place.template locate<Plan::LEADING, Plan::RANK>(element / split.length, split.extents);
        place.inside = true;
        return Fold::ks_map(operands.template load<1, 1>(&place).at(0, 0)...);
    }
};

}  // namespace ks
