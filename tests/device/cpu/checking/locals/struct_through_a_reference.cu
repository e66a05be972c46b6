// Launch: 1, 32
// Report: uninitialised memory: read of local `force`, which nothing has written
__device__ void pull(float3& total, float by) {
    total.y += by;  // Blamed.
}

__global__ void run(const int* x, int* y, int* fresh, int n, bool mended) {
    float3 force;
    if (mended) force = make_float3(0, 0, 0);
    pull(force, x[0]);
    y[threadIdx.x] = force.y;
}
