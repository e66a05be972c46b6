// Counts a table row by row, for any number of classes.

namespace information {

// Adds part `part` of the rows `first_row .. first_row + count` to `table`. It goes through
// shared memory if it has at most `shared_cells` cells. A code out of range raises its alarm.
template <class X, class Y, class Count>
__device__ __forceinline__ void
tally(const Feature<X>& feature, const Y* labels, u32 label_classes, u32 first_row, u32 count,
      u32 part, u32 parts, u32 shared_cells, Count* table, u64* code_alarm, u64* label_alarm) {
    extern __shared__ u32 counters[];
    struct Row {
        X code;
        Y label;
        u32 base;
    };
    X stray_code = 0;  // Zero is always in range.
    Y stray_label = 0;
    auto each_cell = [&](auto add) {
        spread::stream<8>(
            spread::over_parts(count, part, parts),
            [&](u64 at) {
                return Row{feature.codes[first_row + at], labels[at], feature.base(first_row + at)};
            },
            [&](u64, Row row) {
                if (!is_below(row.code, feature.classes)) {
                    stray_code = row.code;
                    row.code = 0;
                }
                if (!is_below(row.label, label_classes)) {
                    stray_label = row.label;
                    row.label = 0;
                }
                add((row.base + u32(row.code)) * label_classes + u32(row.label));
            });
    };

    u32 cells = feature.lines * label_classes;
    if (cells <= shared_cells) {
        for (u64 cell : spread::over_block(cells)) counters[cell] = 0;
        __syncthreads();
        each_cell([&](u32 cell) { spread::add_in_block(counters + cell, 1u); });
        __syncthreads();
        for (u64 cell : spread::over_block(cells))
            if (counters[cell]) atomicAdd(table + cell, Count(counters[cell]));
    } else {
        each_cell([&](u32 cell) { atomicAdd(table + cell, Count(1)); });
    }
    if (stray_code) ks::raise(code_alarm, stray_code);
    if (stray_label) ks::raise(label_alarm, stray_label);
}

}  // namespace information
