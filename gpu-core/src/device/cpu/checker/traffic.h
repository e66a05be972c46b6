// Counts a profiled kernel's requests to memory, by the rules of NVIDIA's cards since Volta.
//
// A request is one instruction of the lanes that run together. They run here one after another, so
// their parts are logged, and sorted into requests once all have waited.

namespace ks_cpu {

// Those of one instruction. `profile/mod.rs` mirrors this.
struct Counts {
    unsigned long long global_requests, global_sectors, least_sectors;
    unsigned long long shared_requests, shared_wavefronts, least_wavefronts;
    unsigned long long colliding_atomics;
    unsigned long long lanes, idle_lanes;  // Only for the first of a run with no branch.
};

constexpr unsigned SECTOR_BYTES = 32, BANKS = 32;

// A set of at most as many numbers as a request has words.
struct Distinct {
    uintptr_t items[32 * 8];
    unsigned count = 0;

    bool add(uintptr_t item) {
        for (unsigned at = count; at-- > 0;)
            if (items[at] == item) return false;
        return items[count++] = item, true;
    }
};

static void count_sectors(Counts& counts, const Touch* first, const Touch* end) {
    Distinct sectors, addresses;
    for (const Touch* touch = first; touch < end; touch++)
        sectors.add(touch->address / SECTOR_BYTES), addresses.add(touch->address);
    counts.global_requests++, counts.global_sectors += sectors.count;
    counts.least_sectors += (addresses.count * first->bytes + SECTOR_BYTES - 1) / SECTOR_BYTES;
}

// A wide load serves twice the lanes at once if each lane reads what its neighbour, or its next
// neighbour but one, reads.
static bool lanes_pair_up(const Touch* first, const Touch* end) {
    uintptr_t addresses[32] = {};
    for (const Touch* touch = first; touch < end; touch++) addresses[touch->lane] = touch->address;
    bool agree[3] = {false, true, true};
    for (const Touch* touch = first; touch < end; touch++)
        for (unsigned flip = 1; flip <= 2; flip++)
            agree[flip] &=
                !addresses[touch->lane ^ flip] || addresses[touch->lane ^ flip] == touch->address;
    return agree[1] || agree[2];
}

static void count_wavefronts(Counts& counts, const Touch* first, const Touch* end) {
    const unsigned words = (first->bytes + 3) / 4;
    const bool pairs_up = words > 1 && first->traffic == Traffic::Load && lanes_pair_up(first, end);
    const unsigned group_lanes = (pairs_up ? 64 : 32) / words;
    counts.shared_requests++;
    while (first < end) {
        Distinct distinct;
        unsigned in_bank[BANKS] = {}, most = 0;
        for (const unsigned group = first->lane / group_lanes;
             first < end && first->lane / group_lanes == group; first++) {
            for (uintptr_t word = first->address / 4; word < first->address / 4 + words; word++) {
                // A word is broadcast to its readers, but atomics on it take turns.
                if (!distinct.add(word) && first->traffic != Traffic::Atomic) continue;
                if (++in_bank[word % BANKS] > most) most++;
            }
        }
        counts.shared_wavefronts += most, counts.least_wavefronts++;
    }
}

// Each line of global memory is written to each row of the banks by itself. A sector whose target is
// not aligned is fetched once for each half.
static void count_bypasses(Counts& counts, const Touch* first, const Touch* end) {
    constexpr unsigned LINE_BYTES = 128;
    Distinct sectors, writes, lines;
    for (const Touch* touch = first; touch < end; touch++) {
        const bool is_split = (touch->target - touch->address) % SECTOR_BYTES;
        const uintptr_t half = is_split ? 1 + touch->address / 16 % 2 : 0;
        sectors.add(touch->address / SECTOR_BYTES << 2 | half);
        writes.add(touch->address / LINE_BYTES << 14 | touch->target / LINE_BYTES % 4096 << 2 |
                   half);
        lines.add(touch->address / LINE_BYTES);
    }
    counts.global_requests++, counts.global_sectors += sectors.count;
    counts.least_sectors += (end - first + 1) / 2;
    counts.shared_requests++, counts.shared_wavefronts += writes.count;
    counts.least_wavefronts += lines.count;
}

static int compare_touches(const void* one, const void* other) {
    auto key = [](const void* touch) {
        const Touch& it = *static_cast<const Touch*>(touch);
        return (__uint128_t(it.convergence) << 32 | it.instruction) << 8 | it.is_shared << 5 |
               it.lane;
    };
    return (key(one) > key(other)) - (key(one) < key(other));
}

static void count_requests(CheckedWorker& worker) {
    List<Touch>& touches = worker.touches;
    if (!touches.size) return;
    qsort(touches.items, touches.size, sizeof(Touch), compare_touches);
    for (const Touch *first = touches.begin(), *end = first; first < touches.end(); first = end) {
        while (end < touches.end() && end < first + 32 && end->convergence == first->convergence &&
               end->instruction == first->instruction && end->is_shared == first->is_shared)
            end++;
        Counts& counts = worker.checker->survey.counts[first->instruction];
        if (first->traffic == Traffic::Bypass)
            count_bypasses(counts, first, end);
        else
            (first->is_shared ? count_wavefronts : count_sectors)(counts, first, end);
        if (first->traffic != Traffic::Atomic) continue;
        Distinct addresses;
        for (const Touch* touch = first; touch < end; touch++)
            counts.colliding_atomics += !addresses.add(touch->address);
    }
    touches.size = 0;
}

}  // namespace ks_cpu
