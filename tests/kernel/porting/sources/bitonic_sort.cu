// Sorts SIZE keys in each block.
namespace sorting {

template <class Key> __device__ inline void order(Key& a, Key& b, bool ascending) {
    if ((a > b) == ascending) {
        Key t = a;
        a = b;
        b = t;
    }
}

template <unsigned SIZE, class Key> __global__ void __launch_bounds__(SIZE) bitonic(Key* keys) {
    __shared__ Key s[SIZE];
    const unsigned tid = threadIdx.x;
    keys += blockIdx.x * SIZE;
    s[tid] = keys[tid];
    __syncthreads();
    for (unsigned k = 2; k <= SIZE; k *= 2)
        for (unsigned j = k / 2; j > 0; j /= 2) {
            if ((tid ^ j) > tid) order(s[tid], s[tid ^ j], (tid & k) == 0);
            __syncthreads();
        }
    keys[tid] = s[tid];
}

}  // namespace sorting
