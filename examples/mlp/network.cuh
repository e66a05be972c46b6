// What the network's kernels share.

enum Activation { RELU, TANH, IDENTITY };

template <class T> __device__ T activate(unsigned activation, T x) {
    if (activation == TANH) return tanh(x);
    return activation == RELU && x < 0 ? T(0) : x;
}

// The derivative of `activate`, from its result.
template <class T> __device__ T slope(unsigned activation, T y) {
    return activation == TANH ? 1 - y * y : T(y > 0);
}

// How much of its running means Adam keeps at each step.
constexpr double MEAN_DECAY = 0.9, SQUARE_DECAY = 0.999;

// Updates one weight's running means, and gives what to take from the weight.
template <class T, class Optimiser>
__device__ T adam(const Optimiser& optimiser, T gradient, T& mean, T& square) {
    mean += T(1 - MEAN_DECAY) * (gradient - mean);
    square += T(1 - SQUARE_DECAY) * (gradient * gradient - square);
    T spread = sqrt(square * T(optimiser.square_scale)) + T(1e-8);
    return T(optimiser.rate) * T(optimiser.mean_scale) * mean / spread;
}

template <class Optimiser> __device__ void count_step(Optimiser& optimiser) {
    double steps = ++optimiser.steps;
    if (!optimiser.is_adam) return;
    optimiser.mean_scale = 1 / (1 - pow(MEAN_DECAY, steps));
    optimiser.square_scale = 1 / (1 - pow(SQUARE_DECAY, steps));
}

// Folds the values of all threads, and gives each the result. A block is one thread or whole warps.
template <class T, class Fold> __device__ T block_fold(T value, T identity, Fold fold) {
    __shared__ T of_warp[32];
    auto warp_fold = [&](T x) {
        for (int gap = 16; gap > 0; gap /= 2) x = fold(x, __shfl_xor_sync(~0u, x, gap));
        return x;
    };
    if (blockDim.x == 1) return value;
    value = warp_fold(value);
    if (blockDim.x == 32) return value;

    unsigned lane = threadIdx.x % 32;
    __syncthreads();  // An earlier fold may still be reading.
    if (lane == 0) of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    return warp_fold(lane < blockDim.x / 32 ? of_warp[lane] : identity);
}

template <class T> __device__ T block_sum(T value) {
    return block_fold(value, T(0), [](T a, T b) { return a + b; });
}

template <class T> __device__ T block_max(T value) {
    return block_fold(value, T(-INFINITY), [](T a, T b) { return a > b ? a : b; });
}
