// A softmax with one tile of 32 threads for each row, as in code for language models.
#include <assert.h>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <float.h>

namespace cg = cooperative_groups;

__global__ void __launch_bounds__(128, 2) softmax(float* out, const float* inp, int N, int C) {
    cg::thread_block block = cg::this_thread_block();
    cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
    assert(C > 0);
    int idx = blockIdx.x * warp.meta_group_size() + warp.meta_group_rank();
    if (idx >= N) return;
    const float* x = inp + idx * C;

    float maxval = -FLT_MAX;
    for (int i = warp.thread_rank(); i < C; i += warp.size()) maxval = fmaxf(maxval, x[i]);
    maxval = cg::reduce(warp, maxval, cg::greater<float>{});
    float sum = 0.0f;
    for (int i = warp.thread_rank(); i < C; i += warp.size()) sum += __expf(x[i] - maxval);
    sum = cg::reduce(warp, sum, cg::plus<float>{});
    for (int i = warp.thread_rank(); i < C; i += warp.size())
        out[idx * C + i] = __fdividef(__expf(x[i] - maxval), sum);
}
