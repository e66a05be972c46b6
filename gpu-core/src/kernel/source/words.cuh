// What the collectives and every walk that combines states need.

namespace ks {

// A state as 32-bit words, which shuffles and uncached loads can move whatever its type.
template <class State> union Words {
    static constexpr int COUNT = (sizeof(State) + 3) / 4;
    unsigned words[COUNT];
    State state;

    KS_DEVICE Words() : words() {}
    KS_DEVICE explicit Words(const State& value) : words() { state = value; }
};

}  // namespace ks
