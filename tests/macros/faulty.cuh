// A preamble with a mistake in its third line.
__device__ float halve(float x) { return x / undeclared; }
