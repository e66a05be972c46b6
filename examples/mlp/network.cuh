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
