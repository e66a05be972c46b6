// How the elements of each parameter reach a thread. A `Plan` is a struct of constants from the
// host's planner: Index, RANK, THREADS, WIDTH (elements a pack) and UNROLL (packs in flight).

namespace ks {

KS_DEVICE int high_product(int a, int b) { return __umulhi(a, b); }
KS_DEVICE long long high_product(long long a, long long b) { return __umul64hi(a, b); }

// Divides non-negative numbers by a multiplication and a shift.
template <class Index> struct Divisor {
    Index value, multiplier, shift;

    KS_DEVICE Index divide(Index x, Index& remainder) const {
        typedef typename Choose<sizeof(Index) == 4, unsigned, unsigned long long>::type Unsigned;
        Index quotient = (Unsigned(high_product(x, multiplier)) + Unsigned(x)) >> shift;
        remainder = x - quotient * value;
        return quotient;
    }
};

// The coordinates of a pack's first element, fastest axis first.
template <class Plan> struct Place {
    typedef typename Plan::Index Index;
    Index at[Plan::RANK];
    bool inside;

    // Spreads an index over the axes FIRST to END.
    template <int FIRST, int END>
    KS_DEVICE void locate(Index index, const Divisor<Index>* extents) {
        KS_UNROLL
        for (int axis = FIRST; axis < END - 1; ++axis)
            index = extents[axis].divide(index, at[axis]);
        at[END - 1] = index;
    }
};

enum Role { READ, UPDATE, WRITE };

// Along the axis that packs follow, the elements are adjacent and aligned, all one, merely
// adjacent, or anywhere. STAGED ones are adjacent along another axis, and pass through shared memory.
enum Access { PACKED, BROADCAST, SHIFTED, STRIDED, STAGED };

// COUNT packs of one operand, in registers.
template <class Operand, class T, int WIDTH, int COUNT> struct Packs {
    const Operand& operand;
    Pack<T, WIDTH> packs[COUNT];

    KS_DEVICE explicit Packs(const Operand& operand) : operand(operand) {}
    KS_DEVICE T& at(int pack, int item) { return packs[pack].items[item]; }
    template <class Place> KS_DEVICE void store(int pack, const Place& place) const {
        operand.store(packs[pack], place);
    }
};

// An array that is walked element by element, or a scalar if `data` is null. Which of the two is
// decided at run time, so that one compiled kernel serves both.
template <class Plan, class T, Role ROLE, Access ACCESS> struct Elements {
    typedef typename Plan::Index Index;
    static constexpr bool IS_STAGED = ACCESS == STAGED;

    T* data;
    Index strides[Plan::RANK];
    T scalar;

    KS_DEVICE Index stride(int axis) const {
        return axis == Plan::PACK_AXIS && (ACCESS == PACKED || ACCESS == SHIFTED) ? 1
                                                                                  : strides[axis];
    }

    KS_DEVICE T* address(const Place<Plan>& place) const {
        Index offset = 0;
        KS_UNROLL
        for (int axis = 0; axis < Plan::RANK; ++axis) offset += place.at[axis] * stride(axis);
        return data + offset;
    }

    template <int WIDTH> static KS_DEVICE Pack<T, WIDTH> repeat(T value) {
        Pack<T, WIDTH> pack;
        KS_EACH_ITEM
        for (int item = 0; item < WIDTH; ++item) pack.items[item] = value;
        return pack;
    }

    template <int WIDTH> KS_DEVICE Pack<T, WIDTH> load_one(const Place<Plan>& place) const {
        if constexpr (ROLE == WRITE) return repeat<WIDTH>(T());
#ifdef KERNELSMITH_CHECKED
        // An element that is updated is loaded even if the snippet only overwrites it.
        ks_cpu::AllowUnwritten<ROLE == UPDATE> allowance;
#endif
        bool present = place.inside && (ROLE == UPDATE || !Plan::SCALARS || data);
        T otherwise = ROLE == READ ? scalar : T();
        if constexpr (ACCESS == BROADCAST) {
            return repeat<WIDTH>(present ? *address(place) : otherwise);
        } else if constexpr (ACCESS == PACKED || WIDTH == 1) {
            auto carrier = bit_cast<Carrier<T, WIDTH>>(repeat<WIDTH>(otherwise));
            if (present) carrier = *(const Carrier<T, WIDTH>*)address(place);
            return bit_cast<Pack<T, WIDTH>>(carrier);
        } else {
            Pack<T, WIDTH> pack = repeat<WIDTH>(otherwise);
            if (present) {
                KS_EACH_ITEM
                for (int item = 0; item < WIDTH; ++item)
                    pack.items[item] = address(place)[item * stride(Plan::PACK_AXIS)];
            }
            return pack;
        }
    }

    template <int WIDTH, int COUNT> KS_DEVICE auto load(const Place<Plan>* places) const {
        Packs<Elements, T, WIDTH, COUNT> loaded(*this);
        KS_UNROLL
        for (int pack = 0; pack < COUNT; ++pack) loaded.packs[pack] = load_one<WIDTH>(places[pack]);
        return loaded;
    }

    template <int WIDTH>
    KS_DEVICE void store(const Pack<T, WIDTH>& pack, const Place<Plan>& place) const {
        if constexpr (ROLE != READ && (ACCESS == PACKED || WIDTH == 1)) {
            *(Carrier<T, WIDTH>*)address(place) = bit_cast<Carrier<T, WIDTH>>(pack);
        } else if constexpr (ROLE != READ) {
            KS_EACH_ITEM
            for (int item = 0; item < WIDTH; ++item)
                address(place)[item * stride(Plan::PACK_AXIS)] = pack.items[item];
        }
    }
};

// The snippet's `i`, which follows the logical order whatever order the plan walks in.
template <class Plan> struct Counter {
    typedef typename Plan::Index Index;
    static constexpr bool IS_STAGED = false;

    Index first, strides[Plan::RANK];

    struct Counts {
        const Counter& operand;
        const Place<Plan>* places;

        KS_DEVICE long long at(int pack, int item) const {
            Index count = operand.first + item * operand.strides[Plan::PACK_AXIS];
            KS_UNROLL
            for (int axis = 0; axis < Plan::RANK; ++axis)
                count += places[pack].at[axis] * operand.strides[axis];
            return count;
        }
        KS_DEVICE void store(int, const Place<Plan>&) const {}
    };

    template <int, int> KS_DEVICE Counts load(const Place<Plan>* places) const {
        return {*this, places};
    }
};

// The largest of some indices, with a negative one above all others. Constants fold into one check.
struct Furthest {
    unsigned long long index = 0;
    bool is_noted = false;

    KS_DEVICE void note(unsigned long long other) {
        index = other > index ? other : index;
        is_noted = true;
    }
    KS_DEVICE bool reaches(unsigned long long bound) const { return is_noted && index >= bound; }
};

// A value that every element sees whole.
template <class T> struct Uniform {
    static constexpr bool IS_STAGED = false;

    T value;

    template <int, int> KS_DEVICE const Uniform& load(const void*) const { return *this; }
    KS_DEVICE const T& at(int, int) const { return value; }
    template <class Place> KS_DEVICE void store(int, const Place&) const {}
};

}  // namespace ks
