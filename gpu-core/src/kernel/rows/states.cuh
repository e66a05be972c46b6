// The form in which a fold's states pass between threads.

namespace ks {

constexpr int MOST_STATE_WORDS = 8;

// Room in shared memory for COUNT states. There are two turns, so that one can be written while
// slower warps still read the other.
template <int WORDS, int COUNT, int PURPOSE>
KS_DEVICE Pack<unsigned, WORDS>* shared_states(int turn) {
    __shared__ __align__(16) Pack<unsigned, WORDS> states[2][COUNT];
    return states[turn];
}

template <class State> struct Stored {
    static constexpr int WORDS = Words<State>::COUNT;
    static_assert(WORDS <= MOST_STATE_WORDS,
                  "a fold's value or a `#[per_row]` result can have at most 32 bytes");
    typedef Pack<unsigned, WORDS> Cell;

    static KS_DEVICE Cell pack(const State& state) {
        Words<State> value(state);
        Cell cell;
        KS_UNROLL
        for (int word = 0; word < WORDS; ++word) cell.items[word] = value.words[word];
        return cell;
    }

    static KS_DEVICE State unpack(Cell cell) {
        Words<State> value;
        KS_UNROLL
        for (int word = 0; word < WORDS; ++word) value.words[word] = cell.items[word];
        return value.state;
    }
};

}  // namespace ks
