// How several blocks that share a row combine their totals. The blocks of a cluster write into each
// other's shared memory. Any others all run at once, and meet at a counter in global memory.

namespace ks {

constexpr int MOST_CLUSTER_BLOCKS = 8;

// The memory of the blocks that are no cluster. Both pointers are null for those that are.
struct Mailboxes {
    // Two for each team: arrivals at its exchanges, and departures. They end at zero, as they began.
    unsigned* counters;
    // Two turns for each block, with room for each of its rows.
    unsigned* states;
};

template <class Plan> struct GridTeam : BlockTeam<Plan> {
    typedef Seats<Plan> Seat;
    Mailboxes mailboxes;
    unsigned number, part, parts, exchanges = 0;

    KS_DEVICE GridTeam(const Mailboxes& mailboxes, const Divisor<typename Plan::Index>& blocks)
        : mailboxes(mailboxes), parts(blocks.value) {
        typename Plan::Index remainder;
        number = blocks.divide(blockIdx.x, remainder);
        part = remainder;
    }

    KS_DEVICE bool is_leader() const { return Seat::lane() == 0 && part == 0; }

    template <class Rule> KS_DEVICE void combine(typename Rule::State* states) {
        BlockTeam<Plan>::template combine<Rule>(states);
        if constexpr (Plan::THREADS > 1) {
            if (parts == 1) return;
            if (mailboxes.counters)
                exchange_in_memory<Rule>(states);
            else
                exchange_in_cluster<Rule>(states);
            ++exchanges;
        }
    }

    template <class Rule> KS_DEVICE void exchange_in_memory(typename Rule::State* states) {
        typedef Stored<typename Rule::State> Form;
        constexpr int BLOCK_WORDS = Seat::ROWS * MOST_STATE_WORDS;
        unsigned* cells = mailboxes.states + (number * 2 + exchanges % 2) * parts * BLOCK_WORDS +
                          Seat::slot() * Seat::STATES * Form::WORDS;
        if (Seat::lane() == 0) {
            KS_UNROLL
            for (int k = 0; k < Seat::STATES; ++k) {
                typename Form::Cell cell = Form::pack(states[k]);
                KS_UNROLL
                for (int word = 0; word < Form::WORDS; ++word)
                    cells[part * BLOCK_WORDS + k * Form::WORDS + word] = cell.items[word];
            }
        }
        __syncthreads();
        if (threadIdx.x == 0) {
            unsigned* arrivals = mailboxes.counters + 2 * number;
            __threadfence();
            atomicAdd(arrivals, 1u);
            while (int(*(volatile unsigned*)arrivals - (exchanges + 1) * parts) < 0) {
            }
            __threadfence();
        }
        __syncthreads();
        KS_UNROLL
        for (int k = 0; k < Seat::STATES; ++k) states[k] = Rule::identity();
        for (unsigned other = Seat::lane(); other < parts; other += Seat::LANES) {
            KS_UNROLL
            for (int k = 0; k < Seat::STATES; ++k) {
                typename Form::Cell cell;
                KS_UNROLL
                for (int word = 0; word < Form::WORDS; ++word)
                    cell.items[word] = __ldcg(cells + other * BLOCK_WORDS + k * Form::WORDS + word);
                states[k] = Rule::combine(states[k], Form::unpack(cell));
            }
        }
        BlockTeam<Plan>::template combine<Rule>(states);
    }

    KS_DEVICE void leave() const {
        if (!mailboxes.counters || threadIdx.x != 0) return;
        unsigned* counters = mailboxes.counters + 2 * number;
        __threadfence();
        if (atomicInc(counters + 1, parts - 1) == parts - 1) atomicExch(counters, 0u);
    }

#if !defined(KERNELSMITH_CPU) && __CUDA_ARCH__ >= 900
    // The mbarrier that counts the bytes which have arrived in a turn.
    static KS_DEVICE unsigned barrier(int turn) {
        __shared__ unsigned long long barriers[2];
        return __cvta_generic_to_shared(barriers + turn);
    }

    // No block may be written to before it has set up its barriers.
    KS_DEVICE void join() const {
        if (parts == 1 || mailboxes.counters) return;
        if (threadIdx.x < 2)
            asm volatile(
                "mbarrier.init.shared.b64 [%0], 1; fence.mbarrier_init.release.cluster;" ::"r"(
                    barrier(threadIdx.x))
                : "memory");
        asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
    }

    // This needs no fence, where a barrier of the cluster would wait for all stores in flight.
    template <class Rule> KS_DEVICE void exchange_in_cluster(typename Rule::State* states) {
        typedef Stored<typename Rule::State> Form;
        auto* cells =
            shared_states<Form::WORDS, MOST_CLUSTER_BLOCKS * Seat::ROWS, 1>(exchanges % 2);
        cells += Seat::slot() * Seat::STATES;
        unsigned arrived = barrier(exchanges % 2), receiver = Seat::lane();
        if (threadIdx.x == 0)
            asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(arrived),
                         "r"(parts * Seat::ROWS * Form::WORDS * 4)
                         : "memory");
        if (receiver < parts) {
            KS_UNROLL
            for (int k = 0; k < Seat::STATES; ++k) {
                typename Form::Cell cell = Form::pack(states[k]);
                unsigned target = __cvta_generic_to_shared(cells + part * Seat::ROWS + k);
                KS_UNROLL
                for (int word = 0; word < Form::WORDS; ++word)
                    asm volatile("{ .reg .u32 cell, barrier;"
                                 "  mapa.shared::cluster.u32 cell, %0, %2;"
                                 "  mapa.shared::cluster.u32 barrier, %1, %2;"
                                 "  st.async.shared::cluster.mbarrier::complete_tx::bytes.b32"
                                 "      [cell], %3, [barrier]; }" ::"r"(target + 4 * word),
                                 "r"(arrived), "r"(receiver), "r"(cell.items[word])
                                 : "memory");
            }
        }
        for (unsigned is_complete = 0; !is_complete;)
            asm volatile("{ .reg .pred done;"
                         "  mbarrier.try_wait.parity.shared.b64 done, [%1], %2;"
                         "  selp.u32 %0, 1, 0, done; }"
                         : "=r"(is_complete)
                         : "r"(arrived), "r"(exchanges / 2 % 2)
                         : "memory");
        KS_UNROLL
        for (int k = 0; k < Seat::STATES; ++k) states[k] = Form::unpack(cells[k]);
        KS_NO_UNROLL
        for (unsigned other = 1; other < parts; ++other) {
            KS_UNROLL
            for (int k = 0; k < Seat::STATES; ++k)
                states[k] = Rule::combine(states[k], Form::unpack(cells[other * Seat::ROWS + k]));
        }
    }
#else
    // The planner makes no clusters for this device.
    KS_DEVICE void join() const {}
    template <class Rule> KS_DEVICE void exchange_in_cluster(typename Rule::State*) {}
#endif
};

}  // namespace ks
