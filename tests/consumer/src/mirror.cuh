__device__ inline int mirror(int at, int length) { return length - 1 - at; }
