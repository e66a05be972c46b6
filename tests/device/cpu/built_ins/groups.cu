#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "expect.h"

namespace cg = cooperative_groups;

__device__ int squares[5] = {0, 1, 4, 9, 16};

// Takes a block or a tile alike.
__device__ int neighbours_value(cg::thread_group group, int* room, int value) {
    room[group.thread_rank()] = value;
    group.sync();
    int found = room[(group.thread_rank() + 1) % group.size()];
    group.sync();
    return found;
}

// For a block of 64 threads.
__global__ void groups(int zero, int* verdict) {
    __shared__ int room[64], copied[5];
    const cg::thread_block block = cg::this_thread_block();
    const int thread = block.thread_rank() + zero, rank = thread % 8, first = thread - rank;
    EXPECT(block.size() == 64 && block.group_index().x == 0 && block.thread_index().x == thread);
    EXPECT(neighbours_value(block, room, thread) == (thread + 1) % 64);
    EXPECT(neighbours_value(cg::tiled_partition(block, 8), room + first, thread) ==
           first + (rank + 1) % 8);

    const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
    const auto tile = cg::tiled_partition<8>(warp);
    EXPECT(warp.meta_group_rank() == thread / 32 && warp.meta_group_size() == 2);
    EXPECT(tile.thread_rank() == rank && tile.meta_group_rank() == thread % 32 / 8 &&
           tile.meta_group_size() == 4);
    EXPECT(tile.shfl(thread, 2) == first + 2 && tile.shfl_xor(thread, 1) == (thread ^ 1));
    EXPECT(tile.shfl_down(thread, 3) == (rank < 5 ? thread + 3 : thread));
    EXPECT(tile.shfl_up(thread, 3) == (rank < 3 ? thread : thread - 3));
    EXPECT(tile.ballot(rank < 3) == 7 && tile.any(rank == 7) && !tile.all(rank < 7));
    EXPECT(tile.match_any(rank / 2) == 3u << rank / 2 * 2);
    EXPECT(cg::reduce(tile, thread, cg::plus<int>()) == 8 * first + 28);
    EXPECT(cg::reduce(warp, thread + 0.5f, cg::greater<float>()) == thread / 32 * 32 + 31.5f);
    EXPECT(cg::inclusive_scan(tile, rank) == rank * (rank + 1) / 2);
    EXPECT(cg::exclusive_scan(tile, 2) == 2 * rank);

    const cg::coalesced_group thirds = cg::labeled_partition(warp, thread % 32 % 3);
    EXPECT(thirds.size() == (thread % 32 % 3 == 2 ? 10 : 11) &&
           thirds.thread_rank() == thread % 32 / 3);
    EXPECT(thirds.shfl(thread % 32, 1) == thread % 32 % 3 + 3);
    EXPECT(cg::reduce(cg::binary_partition(warp, thread % 32 < 5), 1, cg::plus<int>()) ==
           (thread % 32 < 5 ? 5 : 27));
    if (thread % 2) {
        const cg::coalesced_group active = cg::coalesced_threads();
        EXPECT(active.size() <= 16 && active.shfl(thread, active.thread_rank()) == thread);
    }

    cg::memcpy_async(block, copied, squares, sizeof copied);
    cg::wait(block);
    EXPECT(copied[thread % 5] == thread % 5 * (thread % 5));
}
