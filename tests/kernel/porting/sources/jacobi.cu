// Every sweep of a relaxation in one launch, with a barrier across the grid between them.
#include <cooperative_groups.h>
using namespace cooperative_groups;

__global__ void jacobi(float* a, float* b, int n, int sweeps) {
    grid_group grid = this_grid();
    while (sweeps--) {
        for (int i = grid.thread_rank(); i < n; i += grid.size())
            b[i] = 0.5f * (a[(i + n - 1) % n] + a[(i + 1) % n]);
        grid.sync();
        float* t = a;
        a = b;
        b = t;
    }
}
