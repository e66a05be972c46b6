// Radix selection: finds the keys of given ranks a digit at a time, from the highest. Each pass
// counts the next digit of the keys that begin as one of the wanted keys does.

namespace selection {

using order::Bits;
using spread::u32;
using spread::u64;

// `COUNTERS` in `select.rs`. Each prefix has a table of 2^digit_bits, and after them all comes a
// word that says whether there is a NaN.
constexpr u32 COUNTERS = 8192;

// The first of the ascending prefixes that is not below `prefix`, or else the last. Ranks that
// share a prefix share that one's table.
template <class Key, class Prefixes>
KS_DEVICE u32 table_of(Key prefix, u32 count, Prefixes prefixes) {
    u32 first = 0;
    KS_NO_UNROLL
    for (u32 last = count - 1; first < last;) {
        const u32 middle = (first + last) / 2;
        if (prefixes(middle) < prefix)
            first = middle + 1;
        else
            last = middle;
    }
    return first;
}

// Calls `use` for this thread's share of the elements, which it reads 16 bytes at a time.
template <class Element, class Use>
KS_DEVICE void each_element(const Element* elements, u64 length, Use use) {
    constexpr int WIDTH = 16 / sizeof(Element);
    using Carrier = ks::Carrier<Element, WIDTH>;
    const u64 head = min(length, u64(-size_t(elements) % 16 / sizeof(Element)));
    const u64 packs = (length - head) / WIDTH;
    spread::stream<2>(
        spread::over_grid(packs), [&](u64 at) { return ((const Carrier*)(elements + head))[at]; },
        [&](u64, const Carrier& carrier) {
            const auto pack = ks::bit_cast<ks::Pack<Element, WIDTH>>(carrier);
            KS_UNROLL
            for (int item = 0; item < WIDTH; ++item) use(pack.items[item]);
        });
    for (u64 loose : spread::over_grid(length - packs * WIDTH))
        use(elements[loose < head ? loose : loose + packs * WIDTH]);
}

// The digit has `digit_bits`, and `shift` bits follow it.
template <class T, class Wanted>
KS_DEVICE void count_digit(const Bits<T>* elements, u64 length, const Wanted* wanted, u32 count,
                           u32 shift, u32 digit_bits, u64* totals) {
    using Key = decltype(Bits<T>() + 0u);
    __shared__ u32 counters[COUNTERS];
    __shared__ Key prefixes[32];
    for (u64 at : spread::over_block(count << digit_bits)) counters[at] = 0;
    for (u64 at : spread::over_block(count)) prefixes[at] = Key(wanted[at].prefix);
    __syncthreads();

    const Key lowest = prefixes[0];
    const Key range = prefixes[count - 1] - lowest;
    Key largest = 0;
    each_element(elements, length, [&](Bits<T> bits) {
        const Key key = order::Of<T>::key(bits);
        const Key prefix = key >> shift >> digit_bits;
        largest = max(largest, key);
        if (prefix - lowest > range) return;
        u32 table = 0;
        if (prefix != lowest) {
            table = table_of(prefix, count, [&](u32 at) { return prefixes[at]; });
            if (prefixes[table] != prefix) return;
        }
        const u32 digit = u32(key >> shift) & ((1u << digit_bits) - 1);
        spread::add_in_block(counters + (table << digit_bits) + digit, 1u);
    });
    __syncthreads();

    for (u64 at : spread::over_block(count << digit_bits))
        if (counters[at]) atomicAdd(totals + at, u64(counters[at]));
    if constexpr (order::Of<T>::IS_FLOAT)
        if (largest == order::Of<T>::NAN_KEY) atomicMax(totals + COUNTERS, 1ull);
}

// Each block adds a digit to one prefix. After the last digit, `found` has the elements.
template <class T, class Wanted>
KS_DEVICE void choose_digit(const Wanted* wanted, u32 digit_bits, const u64* totals,
                            Wanted* narrowed, Bits<T>* found) {
    const Wanted own = wanted[blockIdx.x];
    const u32 table = table_of(own.prefix, gridDim.x, [&](u32 at) { return wanted[at].prefix; });
    const u64* counts = totals + (table << digit_bits);
    const u32 digits = 1 << digit_bits;
    const u32 run = (digits + blockDim.x - 1) / blockDim.x;
    const u32 first = threadIdx.x * run;
    const u32 end = min(first + run, digits);

    u64 in_run = 0;
    for (u32 digit = first; digit < end; ++digit) in_run += counts[digit];
    u64 before = ks::block_exclusive_scan(in_run);
    for (u32 digit = first; digit < end; before += counts[digit++]) {
        if (own.rank - before >= counts[digit]) continue;
        const u64 prefix = own.prefix << digit_bits | digit;
        narrowed[blockIdx.x] = {prefix, own.rank - before};
        found[blockIdx.x] = totals[COUNTERS] ? order::Of<T>::LAST : order::Of<T>::bits(prefix);
    }
}

}  // namespace selection
