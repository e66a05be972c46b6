// A running sum with CUB.
#include <cub/block/block_scan.cuh>

template <int THREADS> __global__ void cub_scan(int* data) {
    using BlockScan = cub::BlockScan<int, THREADS>;
    __shared__ typename BlockScan::TempStorage storage;
    int value = data[threadIdx.x];
    BlockScan(storage).InclusiveSum(value, value);
    data[threadIdx.x] = value;
}
