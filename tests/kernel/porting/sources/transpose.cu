// A coalesced transpose, in which each thread moves several rows of a padded tile.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

const int TILE_DIM = 32;
constexpr int BLOCK_ROWS = 8;

__global__ void transpose(double* odata, const double* idata, int width, int height) {
    cg::thread_block cta = cg::this_thread_block();
    __shared__ double tile[TILE_DIM][TILE_DIM + 1];

    int x = blockIdx.x * TILE_DIM + threadIdx.x, y = blockIdx.y * TILE_DIM + threadIdx.y;
    for (int j = 0; j < TILE_DIM; j += BLOCK_ROWS)
        if (x < width && y + j < height)
            tile[threadIdx.y + j][threadIdx.x] = idata[(y + j) * width + x];
    cg::sync(cta);

    x = blockIdx.y * TILE_DIM + threadIdx.x, y = blockIdx.x * TILE_DIM + threadIdx.y;
    for (int j = 0; j < TILE_DIM; j += BLOCK_ROWS)
        if (x < height && y + j < width)
            odata[(y + j) * height + x] = tile[threadIdx.x][threadIdx.y + j];
}
