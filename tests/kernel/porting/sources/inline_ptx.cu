// Reverses the bits of each lane's number, in PTX.
__global__ void inline_ptx(unsigned* out) {
    unsigned lane;
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
    asm("brev.b32 %0, %1;" : "=r"(out[threadIdx.x]) : "r"(lane));
}
