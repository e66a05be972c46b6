// Cooperative groups: the grid, the block, and sets of a warp's lanes.
#pragma once

namespace cooperative_groups {

// A block, or some lanes of a warp. The other groups within a block convert to it.
class thread_group {
protected:
    unsigned lanes;  // 0 for the block.
    unsigned group_rank, group_count;

public:
    thread_group(unsigned lanes, unsigned group_rank, unsigned group_count)
        : lanes(lanes), group_rank(group_rank), group_count(group_count) {}

    unsigned ks_lanes() const { return lanes; }
    unsigned num_threads() const { return lanes ? __popc(lanes) : ks_cpu::block->threads; }
    unsigned size() const { return num_threads(); }
    unsigned thread_rank() const {
        return lanes ? __popc(lanes & ((1u << ks_cpu::lane()) - 1)) : ks_cpu::thread_rank();
    }
    void sync() const { lanes ? __syncwarp(lanes) : __syncthreads(); }
};

class thread_block : public thread_group {
public:
    thread_block() : thread_group(0, 0, 1) {}
    static void sync() { __syncthreads(); }
    static unsigned num_threads() { return ks_cpu::block->threads; }
    static unsigned size() { return num_threads(); }
    static unsigned thread_rank() { return ks_cpu::thread_rank(); }
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 dim_threads() { return blockDim; }
    static dim3 group_dim() { return blockDim; }
};

class grid_group {
public:
    static bool is_valid() { return ks_cpu::block->is_cooperative; }
    static unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
    static unsigned long long block_rank() {
        return blockIdx.x + gridDim.x * (blockIdx.y + 1ull * gridDim.y * blockIdx.z);
    }
    static unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
    static unsigned long long size() { return num_threads(); }
    static unsigned long long thread_rank() {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }
    static dim3 dim_blocks() { return gridDim; }
    static dim3 group_dim() { return gridDim; }
    static dim3 block_index() { return blockIdx; }

    static KS_INLINE void sync() {
        if (ks_cpu::barrier(false).first == ks_cpu::thread_rank()) {
            ks_cpu::Waiting waiting;
            ks_cpu::block->grid_barrier(ks_cpu::block, ks_cpu::thread_rank());
        }
        __syncthreads();
    }
};

// Lanes of one warp, which count from 0 among themselves.
class coalesced_group : public thread_group {
    unsigned lane_of(unsigned rank) const { return __fns(lanes, 0, rank % size() + 1); }

    unsigned ranks_of(unsigned some_lanes) const {
        unsigned ranks = 0, rank = 0;
        for (unsigned rest = lanes; rest; rest &= rest - 1)
            ranks |= unsigned((some_lanes & rest & -rest) != 0) << rank++;
        return ranks;
    }

    template <class T>
    T from_rank(T value, unsigned rank,
                ks_cpu::WarpOperation kind = ks_cpu::WarpOperation::Shuffle) const {
        return ks_cpu::shuffle(kind, lanes, value, rank < size() ? lane_of(rank) : ks_cpu::lane());
    }

public:
    using thread_group::thread_group;
    void sync() const { __syncwarp(lanes); }
    unsigned meta_group_rank() const { return group_rank; }
    unsigned meta_group_size() const { return group_count; }

    template <class T> T shfl(T value, unsigned rank) const {
        return from_rank(value, rank % size());
    }
    template <class T> T shfl_xor(T value, unsigned flip) const {
        return from_rank(value, thread_rank() ^ flip);
    }
    template <class T> T shfl_up(T value, unsigned by) const {
        return from_rank(value, thread_rank() - by, ks_cpu::WarpOperation::Shift);
    }
    template <class T> T shfl_down(T value, unsigned by) const {
        return from_rank(value, thread_rank() + by, ks_cpu::WarpOperation::Shift);
    }
    int any(int predicate) const { return __any_sync(lanes, predicate); }
    int all(int predicate) const { return __all_sync(lanes, predicate); }
    unsigned ballot(int predicate) const { return ranks_of(__ballot_sync(lanes, predicate)); }
    template <class T> unsigned match_any(T value) const {
        return ranks_of(__match_any_sync(lanes, value));
    }
    template <class T> unsigned match_all(T value, int& same) const {
        return ranks_of(__match_all_sync(lanes, value, &same));
    }
};

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }
inline coalesced_group coalesced_threads(unsigned site = __builtin_LINE()) {
    return {__activemask(site), 0, 1};
}

inline coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
    if (size == 0 || size > 32 || size & (size - 1))
        ks_cpu::fail("a tile's size must be a power of two up to 32");
    const unsigned rank = parent.thread_rank() / size, count = (parent.size() + size - 1) / size;
    if (!parent.ks_lanes()) return {~0u >> (32 - size) << (ks_cpu::lane() & -size), rank, count};
    unsigned lanes = 0, member = 0;
    for (unsigned rest = parent.ks_lanes(); rest; rest &= rest - 1)
        if (member++ / size == rank) lanes |= rest & -rest;
    return {lanes, rank, count};
}

template <unsigned SIZE, class Parent = void> class thread_block_tile : public coalesced_group {
    static_assert(SIZE <= 32, "the CPU device has no tiles of more than 32 threads");

public:
    thread_block_tile(const coalesced_group& lanes) : coalesced_group(lanes) {}
    static constexpr unsigned num_threads() { return SIZE; }
    static constexpr unsigned size() { return SIZE; }
    static unsigned thread_rank() { return ks_cpu::lane() % SIZE; }
};

template <unsigned SIZE, class Parent>
thread_block_tile<SIZE, Parent> tiled_partition(const Parent& parent) {
    return tiled_partition(parent, SIZE);
}

inline thread_block_tile<1> this_thread() { return coalesced_group(1u << ks_cpu::lane(), 0, 1); }

template <class Label>
coalesced_group labeled_partition(const coalesced_group& parent, Label label) {
    const unsigned lanes = __match_any_sync(parent.ks_lanes(), label), first = lanes & -lanes;
    const unsigned firsts = __ballot_sync(parent.ks_lanes(), first >> ks_cpu::lane() & 1);
    return {lanes, unsigned(__popc(firsts & (first - 1))), unsigned(__popc(firsts))};
}

inline coalesced_group binary_partition(const coalesced_group& parent, bool predicate) {
    const unsigned lanes = __match_any_sync(parent.ks_lanes(), predicate);
    if (lanes == parent.ks_lanes()) return {lanes, 0, 1};
    return {lanes, predicate, 2};
}

inline coalesced_group labeled_partition(const coalesced_group& parent, bool label) {
    return binary_partition(parent, label);
}

template <class Group> KS_INLINE void sync(const Group& group) { group.sync(); }
template <class Group> KS_INLINE void synchronize(const Group& group) { group.sync(); }
template <class Group> auto thread_rank(const Group& group) { return group.thread_rank(); }
template <class Group> auto group_size(const Group& group) { return group.size(); }

}  // namespace cooperative_groups

#include "group_algorithms.h"
