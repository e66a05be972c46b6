// A preamble that lives in a file.
template <class T> __device__ T twice(T x) { return x + x; }
