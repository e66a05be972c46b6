// A preamble with a mistake in its second line.
__device__ float halve(float x) { return x / undeclared; }
