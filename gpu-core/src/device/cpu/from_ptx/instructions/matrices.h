// The tensor cores, and the instructions that move their fragments.
//
// A matrix is cut in tiles of eight rows, downwards first. Each lane holds a run of one row of each
// tile, and four lanes share a row.

namespace ks_cpu::ptx {

struct Fragment {
    u64 registers[8];
};

// The second factor is taken with its rows along `n`.
struct Layout {
    unsigned rows, columns;
    Name type;
    bool is_sum;

    unsigned bits() const { return BITS[type]; }
    unsigned in_register() const { return bits() < 32 ? 32 / bits() : 1; }
    unsigned run() const { return is_sum ? 2 : in_register(); }
    unsigned in_lane() const { return rows * columns / 32; }

    // Calls `visit` with the number, the row and the column of each of a lane's elements.
    template <class Visit> KS_INLINE void each(unsigned lane, Visit visit) const {
        const unsigned length = run();
        for (unsigned first = lane % 4 * length, at = 0; first < columns; first += 4 * length)
            for (unsigned row = lane / 4; row < rows; row += 8)
                for (unsigned column = first; column < first + length; column++)
                    visit(at++, row, column);
    }

    KS_INLINE u64 get(const Fragment& from, unsigned at) const {
        const unsigned bit = at * bits(), size = bits() < 32 ? 32 : bits();
        return from.registers[size == 32 ? bit / 32 : at] >> bit % 32 & ones(bits());
    }
    KS_INLINE void add(Fragment& to, unsigned at, u64 value) const {
        const unsigned bit = at * bits();
        to.registers[bits() < 64 ? bit / 32 : at] |= (value & ones(bits())) << bit % 32;
    }
};

struct Product {
    unsigned m, n, k;
    Name d_type, a_type, b_type, c_type;
    Name rule;
    Fragment a, b, c;  // The result takes the place of `c`.
};

// A float, and the exponent that its bits hold.
struct Factor {
    double value;
    int exponent;
};

static Factor factor(Name type, u64 bits) {
    const double value = decode(type, bits);
    const int least = format_of(type == _e4m3 ? _f16 : type).least_exponent();
    return {value, value == 0 ? -1000 : exponent_of(value) > least ? exponent_of(value) : least};
}

// An H100 adds up to 16 products and the sum so far at once. It aligns them to the largest, with 25
// bits after the point, and cuts off the rest.
static u64 fused_sum(const Factor* a, const Factor* b, unsigned count, Name type, u64 c) {
    const Factor start = factor(type, c);
    int top = start.exponent > -500 ? start.exponent : -500;
    for (unsigned at = 0; at < count; at++)
        if (a[at].exponent + b[at].exponent > top) top = a[at].exponent + b[at].exponent;
    const double scale = power_of_two(25 - (top < 900 ? top : 900));
    double sum = 0 + __builtin_trunc(start.value * scale);
    for (unsigned at = 0; at < count; at++)
        sum += __builtin_trunc(a[at].value * b[at].value * scale);
    sum /= scale;
    return encode(type, __builtin_fabs(sum) < 0x1p128 ? sum : sum * __builtin_inf(),
                  type == _f16 ? _rn : _rz);
}

// An H100 widens 8-bit floats to f16, takes the low pair of each register and then the high one, and
// adds `c` last.
static u64 sum_of_narrow_products(const Factor* a, const Factor* b, Name type, u64 c) {
    u64 sum = 0;
    for (unsigned pair = 0; pair < 4; pair += 2) {
        Factor some_a[16], some_b[16];
        for (unsigned at = 0; at < 16; at++) {
            const unsigned from = at / 2 * 4 + pair + at % 2;
            some_a[at] = a[from], some_b[at] = b[from];
        }
        sum = fused_sum(some_a, some_b, 16, type, sum);
    }
    return encode(type, sum_to_round_again(decode(type, sum), decode(type, c)), _rn);
}

static void multiply_for_warp(void* const* lanes) {
    constexpr unsigned MOST_ELEMENTS = 16 * 256;
    static thread_local Factor a[MOST_ELEMENTS] KS_NAMED("ks_cpu_first_factor"),
        b[MOST_ELEMENTS] KS_NAMED("ks_cpu_second_factor");
    unsigned first = 0;
    while (!lanes[first]) first++;
    const Product form = *static_cast<Product*>(lanes[first]);
    // `wmma`, which alone is 16 wide, takes its tf32 four at a time.
    const unsigned k = form.k, block = form.a_type != _tf32 ? 16 : form.n == 16 ? 4 : 8;
    auto gather = [&](Factor* to, Layout layout, Fragment Product::* from) {
        for (unsigned lane = 0; lane < 32; lane++)
            layout.each(lane, [&](unsigned at, unsigned row, unsigned column) {
                const u64 bits =
                    lanes[lane] ? layout.get(static_cast<Product*>(lanes[lane])->*from, at) : 0;
                to[row * k + column] =
                    is_real(layout.type)
                        ? factor(layout.type, bits)
                        : Factor{double(i64(extend(bits, layout.bits(), is_signed(layout.type))))};
            });
    };
    gather(a, {form.m, k, form.a_type}, &Product::a);
    gather(b, {form.n, k, form.b_type}, &Product::b);

    auto element = [&](const Factor* a, const Factor* b, u64 c) -> u64 {
        if (form.d_type == _f64) {
            for (unsigned at = 0; at < k; at++)
                c = bits_of(fused(a[at].value, b[at].value, f64(c)));
        } else if (form.d_type == _s32) {
            double sum = int(c);
            for (unsigned at = 0; at < k; at++)
                sum += form.rule == _xor ? a[at].value != b[at].value : a[at].value * b[at].value;
            c = form.rule == _satfinite ? saturate(i64(sum), 32, true) : i64(sum);
        } else if (BITS[form.a_type] == 8 && k == 32 && form.c_type == form.d_type) {
            c = sum_of_narrow_products(a, b, form.d_type, c);
        } else {
            const Name type = form.c_type == form.d_type ? form.c_type : _f32;
            if (type != form.c_type) c = encode(type, decode(form.c_type, c), _rn);
            for (unsigned at = 0; at < k; at += block)
                c = fused_sum(a + at, b + at, k - at < block ? k - at : block, type, c);
            if (type != form.d_type) c = encode(form.d_type, decode(type, c), _rn);
        }
        return c;
    };
    const Layout given = {form.m, form.n, form.c_type, true},
                 made = {form.m, form.n, form.d_type, true};
    for (unsigned lane = 0; lane < 32; lane++) {
        if (!lanes[lane]) continue;
        Fragment &c = static_cast<Product*>(lanes[lane])->c, d = {};
        made.each(lane, [&](unsigned at, unsigned row, unsigned column) {
            made.add(d, at, element(a + row * k, b + column * k, given.get(c, at)));
        });
        c = d;
    }
}

static void multiply(Thread& t, Product& product) { t.together(multiply_for_warp, &product); }

// A matrix in memory.
struct Stored {
    char* start;
    unsigned stride;
    bool is_turned;
};

// Calls `move` with the number of each element of the lane, its address and its bit in that byte.
template <class Move>
static KS_INLINE void move_fragment(Thread& t, Layout layout, Stored stored, Access access,
                                    Move move) {
    const Traffic traffic = access == Access::Read ? Traffic::Load : Traffic::Store;
    // As by `ldmatrix.trans`, which reads each tile along its rows.
    const bool is_turned_by_tiles =
        stored.is_turned && layout.bits() == 16 && !layout.is_sum && t.is_shared(u64(stored.start));
    t.meet();
    layout.each(t.lane(), [&](unsigned at, u64 row, u64 column) {
        const u64 bit =
            (stored.is_turned ? column * stored.stride + row : row * stored.stride + column) *
            layout.bits();
        const unsigned together = stored.is_turned ? 1 : layout.run();
        const unsigned bytes = together * layout.bits() / 8;
        if (IS_CHECKED && at % together == 0) {
            t.events().access(stored.start + bit / 8, bytes, bytes, access);
            if (!is_turned_by_tiles) {
                count(t, stored.start + bit / 8, bytes, traffic);
            } else if (at % 2 == 0) {
                const u64 line = column / 8 * 8 + row % 8, along = row / 8 * 8 + column % 8;
                count(t, stored.start + 2 * (line * stored.stride + along), 4, traffic);
            }
            t.instruction += at < 15 * together;
        }
        move(at, stored.start + bit / 8, bit % 8);
    });
    t.meet();
}

// A fragment of f16 has room for its elements twice or more.
static Fragment load_fragment(Thread& t, Layout layout, Stored stored) {
    Fragment fragment = {};
    move_fragment(t, layout, stored, Access::Read,
                  [&](unsigned at, const char* from, unsigned bit) {
                      u64 value = 0;
                      __builtin_memcpy(&value, from, (layout.bits() + 7) / 8);
                      layout.add(fragment, at, value >> bit);
                  });
    const unsigned filled = layout.in_lane() / layout.in_register();
    for (unsigned at = filled; at < 8; at++)
        fragment.registers[at] = fragment.registers[at - filled];
    return fragment;
}

static void store_fragment(Thread& t, Layout layout, Stored stored, const Fragment& fragment) {
    move_fragment(t, layout, stored, Access::Write, [&](unsigned at, char* to, unsigned) {
        patch(to, layout.get(fragment, at), layout.bits() / 8);
    });
}

// A lane's part in up to four matrices of 8 by 8 halves: one whole row, and a pair of each matrix.
struct Rows {
    u32 words[4];
    u16 row[8];
};

template <bool IS_TURNED, bool TO_ROWS> static void exchange_rows(void* const* lanes) {
    for (unsigned row = 0; row < 32; row++) {
        for (unsigned column = 0; column < 8 && lanes[row]; column++) {
            const unsigned at = IS_TURNED ? column * 8 + row % 8 : row % 8 * 8 + column;
            if (!lanes[at / 2]) continue;
            u16& in_pair =
                reinterpret_cast<u16*>(static_cast<Rows*>(lanes[at / 2])->words + row / 8)[at % 2];
            u16& in_row = static_cast<Rows*>(lanes[row])->row[column];
            TO_ROWS ? in_row = in_pair : in_pair = in_row;
        }
    }
}

static Rows load_matrices(Thread& t, const char* from, unsigned matrices, bool is_turned) {
    Rows part = {};
    t.meet();
    if (t.lane() < 8 * matrices) {
        if (IS_CHECKED)
            t.events().access(from, 16, 16, Access::Read), count(t, from, 16, Traffic::MatrixRows);
        __builtin_memcpy(part.row, from, 16);
    }
    t.together(is_turned ? exchange_rows<true, false> : exchange_rows<false, false>, &part);
    return part;
}

static void store_matrices(Thread& t, char* to, Rows part, unsigned matrices, bool is_turned) {
    t.together(is_turned ? exchange_rows<true, true> : exchange_rows<false, true>, &part);
    if (t.lane() < 8 * matrices)
        report(t, to, 16, Access::Write), __builtin_memcpy(to, part.row, 16);
    t.meet();
}

KS_OPERATION(movmatrix, u32 pair) {
    Rows part = {{pair}};
    t.together(
        [](void* const* lanes) {
            exchange_rows<false, true>(lanes), exchange_rows<true, false>(lanes);
        },
        &part);
    return part.words[0];
}

}  // namespace ks_cpu::ptx
