#include "expect.h"

// For a block of 8 x 4 x 2 threads, whose warps run along x, then y.
__global__ void warps(int zero, int* verdict) {
    const unsigned ALL = 0xffffffff;
    const int lane = threadIdx.x + 8 * threadIdx.y + zero, value = 100 * threadIdx.z + lane;
    const int first = value - lane;
    EXPECT(__shfl_sync(ALL, value, 37) == first + 5);
    EXPECT(__shfl_sync(ALL, value, 11, 8) == first + lane / 8 * 8 + 3);
    EXPECT(__shfl_up_sync(ALL, value, 3, 16) == (lane % 16 < 3 ? value : value - 3));
    EXPECT(__shfl_down_sync(ALL, value + 0.5, 3, 16) == (lane % 16 > 12 ? value : value + 3) + 0.5);
    EXPECT(__shfl_xor_sync(ALL, (long long)value << 32, 5) == (long long)(first + (lane ^ 5))
                                                                  << 32);
    EXPECT(__shfl_xor_sync(ALL, value, 8, 8) == (lane & 8 ? value - 8 : value));
    EXPECT(__ballot_sync(ALL, lane % 4 == 1) == 0x22222222);
    EXPECT(__any_sync(ALL, lane == 9) && !__all_sync(ALL, lane != 9) && __uni_sync(ALL, lane > 40));
    EXPECT(__match_any_sync(ALL, lane / 4) == 0xfu << lane / 4 * 4);
    int is_same;
    EXPECT(__match_all_sync(ALL, first, &is_same) == ALL && is_same);
    EXPECT(__match_all_sync(ALL, value, &is_same) == 0 && !is_same);

    // Two sets of lanes work side by side.
    const unsigned mask = lane % 2 ? 0xaaaaaaaa : 0x55555555;
    EXPECT(__ballot_sync(mask, lane < 8) == (mask & 0xff));
    EXPECT(__shfl_xor_sync(mask, value, 2) == first + (lane ^ 2));
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
    EXPECT(__reduce_add_sync(mask, lane) == (lane % 2 ? 256 : 240));
    EXPECT(__reduce_min_sync(ALL, 5 - lane) == -26 && __reduce_max_sync(ALL, 5u - lane) == ALL);
    EXPECT(__reduce_or_sync(mask, 1u << lane) == mask && __reduce_and_sync(mask, lane) == lane % 2);
#endif

    // Lanes that have returned take no part, whatever the mask says.
    if (lane >= 20) return;
    EXPECT(__ballot_sync(ALL, true) == 0xfffff);
    if (lane % 3 == 0) {
        const unsigned active = __activemask();
        EXPECT(active >> lane & 1 && (active & ~0x49249) == 0);
    }
}
