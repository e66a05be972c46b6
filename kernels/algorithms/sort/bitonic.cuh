// Sorts rows that fit on the chip with Batcher's bitonic network. A block takes a tile of whole rows,
// each padded to a power of two, and a thread holds ITEMS neighbouring entries in registers.
//
// A network is not stable, so the entries of elements that can be told apart never tie.

namespace bitonic {

using order::Bits;
using u32 = unsigned;
using u64 = unsigned long long;

constexpr u32 ALL_LANES = ~0u;
// More than the length of any row.
constexpr u32 COLUMNS = 1 << 15;

// An entry is a key, and then the column that it came from.
template <class T, bool IS_WIDE = sizeof(T) == 8> struct Tagged {
    using Entry = typename ks::Choose<sizeof(T) == 4, u64, u32>::type;
    static constexpr int TAG_BITS = 4 * sizeof(Entry);

    static KS_DEVICE Entry padding() { return ~Entry(0); }
    static KS_DEVICE Entry entry(Bits<T> bits, u32 column) {
        return Entry(order::Of<T>::key(bits)) << TAG_BITS | column;
    }
    static KS_DEVICE u32 column(Entry entry) { return u32(entry) % COLUMNS; }
    static KS_DEVICE Bits<T> element(Entry entry, const Bits<T>* row) { return row[column(entry)]; }
};

struct alignas(16) WideEntry {
    u64 key;
    u64 column;

    KS_DEVICE bool operator<(const WideEntry& other) const {
        return key != other.key ? key < other.key : u32(column) < u32(other.column);
    }
};

template <class T> struct Tagged<T, true> {
    using Entry = WideEntry;

    static KS_DEVICE Entry padding() { return {~0ull, COLUMNS}; }
    static KS_DEVICE Entry entry(u64 bits, u32 column) { return {order::Of<T>::key(bits), column}; }
    static KS_DEVICE u32 column(Entry entry) { return u32(entry.column); }
};

// An entry is a key alone. Of floats, only zeros and NaNs share keys with other bits, and the keys
// that NaNs leave free make room for the columns of both.
template <class T> struct Bare {
    using Entry = Bits<T>;
    using Order = order::Of<T>;

    static KS_DEVICE Entry padding() { return ~Entry(0); }
    static KS_DEVICE Entry first_nan() {
        return Order::NAN_KEY == 0 ? 0 : Order::NAN_KEY - COLUMNS;
    }

    static KS_DEVICE Entry entry(Bits<T> bits, u32 column) {
        const Entry key = Order::key(bits);
        if constexpr (Order::IS_FLOAT) {
            if (key == Order::NAN_KEY) return first_nan() + column;
            if (key >= Order::ZERO_KEY) return key + (key == Order::ZERO_KEY ? column : COLUMNS);
        }
        return key;
    }

    static KS_DEVICE Bits<T> element(Entry entry, const Bits<T>* row) {
        if constexpr (Order::IS_FLOAT) {
            const Entry column = min(entry - first_nan(), entry - Order::ZERO_KEY);
            if (column < COLUMNS) return row[column];
            if (entry > Order::ZERO_KEY) entry -= COLUMNS;
        }
        return Order::bits(entry);
    }
};

template <class Entry> KS_DEVICE Entry from_lane(Entry entry, u32 flipped) {
    return __shfl_xor_sync(ALL_LANES, entry, flipped);
}

KS_DEVICE WideEntry from_lane(WideEntry entry, u32 flipped) {
    return {from_lane(entry.key, flipped), from_lane(u32(entry.column), flipped)};
}

// A block's entries in shared memory. A gap after every 128 bytes spreads threads over the banks.
template <class Entry> struct Tile {
    Entry* entries;

    KS_DEVICE Entry& operator[](u32 at) const { return entries[at + at / (128 / sizeof(Entry))]; }
};

// One thread's part of the network. Each merge starts by comparing its two halves in mirror image,
// so that every comparison puts the smaller entry first.
template <class Entry, int ITEMS> struct Network {
    Tile<Entry> tile;
    Entry items[ITEMS];

    KS_DEVICE void take() {
        KS_UNROLL
        for (int item = 0; item < ITEMS; ++item) items[item] = tile[threadIdx.x * ITEMS + item];
    }

    KS_DEVICE void show() const {
        __syncthreads();
        KS_UNROLL
        for (int item = 0; item < ITEMS; ++item) tile[threadIdx.x * ITEMS + item] = items[item];
        __syncthreads();
    }

    // Compares each item with the one whose number differs in the bits of FLIPPED.
    template <int FLIPPED> KS_DEVICE void compare_items() {
        KS_UNROLL
        for (int item = 0; item < ITEMS; ++item) {
            if ((item ^ FLIPPED) < item) continue;
            const Entry first = items[item];
            const Entry second = items[item ^ FLIPPED];
            items[item] = second < first ? second : first;
            items[item ^ FLIPPED] = second < first ? first : second;
        }
    }

    // Compares all items with those of the thread whose number differs in the bits of `flipped`.
    template <bool MIRRORED> KS_DEVICE void compare_threads(u32 flipped) {
        const u32 partner = threadIdx.x ^ flipped;
        const bool keeps_smaller = threadIdx.x < partner;
        auto compare = [&](auto partners) {
            Entry others[ITEMS];
            KS_UNROLL
            for (int item = 0; item < ITEMS; ++item)
                others[item] = partners(MIRRORED ? ITEMS - 1 - item : item);
            KS_UNROLL
            for (int item = 0; item < ITEMS; ++item)
                if ((others[item] < items[item]) == keeps_smaller) items[item] = others[item];
        };
        if (flipped < 32) return compare([&](int item) { return from_lane(items[item], flipped); });
        show();
        compare([&](int item) { return tile[partner * ITEMS + item]; });
    }

    // Ends a merge with the comparisons at DISTANCE and below.
    template <int DISTANCE> KS_DEVICE void finish_merge() {
        if constexpr (DISTANCE > 0) {
            compare_items<DISTANCE>();
            finish_merge<DISTANCE / 2>();
        }
    }

    // Sorts each run of `span` entries, given sorted runs of half of RUN.
    template <int RUN = 2> KS_DEVICE void sort(u32 span) {
        if constexpr (RUN <= ITEMS) {
            if (RUN > span) return;
            compare_items<RUN - 1>();
            finish_merge<RUN / 4>();
            sort<2 * RUN>(span);
        } else {
            KS_NO_UNROLL
            for (u32 threads = 2; threads * ITEMS <= span; threads *= 2) {
                compare_threads<true>(threads - 1);
                KS_NO_UNROLL
                for (u32 distance = threads / 4; distance > 0; distance /= 2)
                    compare_threads<false>(distance);
                finish_merge<ITEMS / 2>();
            }
        }
    }
};

// Writes the first `kept` of each sorted row: the columns if INDEXED, and otherwise the elements.
// A padded row has 2^span_bits entries.
template <class T, bool INDEXED>
KS_DEVICE void sort_rows(const Bits<T>* keys, u64 rows, u32 length, u32 span_bits, u32 kept,
                         void* out, void* shared) {
    using Coding = typename ks::Choose<INDEXED || sizeof(T) < 4, Tagged<T>, Bare<T>>::type;
    using Entry = typename Coding::Entry;
    using Output = typename ks::Choose<INDEXED, u64, Bits<T>>::type;
    constexpr int ITEMS = sizeof(Entry) == 4 ? 16 : 8;

    const u32 span = 1 << span_bits;
    const u32 rows_a_tile = blockDim.x * ITEMS >> span_bits;
    const u64 first_row = u64(blockIdx.x) * rows_a_tile;
    const u32 own_rows = u32(min(rows - first_row, u64(rows_a_tile)));
    const Bits<T>* input = keys + first_row * length;
    Output* output = static_cast<Output*>(out) + first_row * kept;
    const Tile<Entry> tile = {static_cast<Entry*>(shared)};

    // Neighbouring threads take neighbouring places, so that memory is used in whole lines.
    auto each_place = [&](u32 columns, auto visit) {
        KS_UNROLL
        for (int item = 0; item < ITEMS; ++item) {
            const u32 place = item * blockDim.x + threadIdx.x;
            const u32 row = place >> span_bits;
            const u32 column = place & (span - 1);
            visit(item, place, row, column, row < own_rows && column < columns);
        }
    };

    Bits<T> loaded[ITEMS];
    each_place(length, [&](int item, u32, u32 row, u32 column, bool exists) {
        loaded[item] = exists ? input[row * length + column] : 0;
    });
    each_place(length, [&](int item, u32 place, u32, u32 column, bool exists) {
        tile[place] = exists ? Coding::entry(loaded[item], column) : Coding::padding();
    });
    __syncthreads();

    Network<Entry, ITEMS> network;
    network.tile = tile;
    network.take();
    network.sort(span);
    network.show();

    each_place(kept, [&](int, u32 place, u32 row, u32 column, bool exists) {
        if (!exists) return;
        if constexpr (INDEXED)
            output[row * kept + column] = Coding::column(tile[place]);
        else
            output[row * kept + column] = Coding::element(tile[place], input + row * length);
    });
}

}  // namespace bitonic
