#include "expect.h"

__global__ void integers(int zero, int* verdict) {
    const unsigned word = 0x12345678 + zero, other = 0x9abcdef0 + zero;
    const unsigned long long wide = 0x0000010000000100 + zero;
    EXPECT(__popc(word) == 13 && __popcll(wide) == 2);
    EXPECT(__clz(word) == 3 && __clz(zero) == 32 && __clzll(wide) == 23 && __clzll(zero) == 64);
    EXPECT(__ffs(word) == 4 && __ffs(zero) == 0 && __ffsll(wide << 32) == 41);
    EXPECT(__brev(word) == 0x1e6a2c48 && __brevll(wide) == 0x0080000000800000);
    EXPECT(__fns(word, 0, 3) == 5 && __fns(word, 8, -1) == 6 && __fns(word, 29, 1) == ~0u);
    EXPECT(__byte_perm(word, other, 0x7430) == 0x9af01278);
    EXPECT(__funnelshift_l(word, other, 36) == 0xabcdef01 &&
           __funnelshift_lc(word, other, 36) == word);
    EXPECT(__funnelshift_r(word, other, 36) == 0x01234567 &&
           __funnelshift_rc(word, other, 36) == other);
    EXPECT(__umulhi(other, 16) == 9 && __mulhi(other, 16) == -7);
    EXPECT(__umul64hi(wide, wide) == 0x10000 && __mul64hi(zero - 1, 5) == -1);
    EXPECT(__mul24(0x1ffffff + zero, 3) == -3 && __umul24(0x1000002 + zero, 3) == 6);
    EXPECT(__hadd(INT_MAX + zero, 2) == 1073741824 && __rhadd(INT_MAX + zero, 2) == 1073741825);
    EXPECT(__uhadd(~0u + zero, 2) == 0x80000000 && __urhadd(~0u + zero, 2) == 0x80000001);
    EXPECT(__sad(zero - 3, 4, 10) == 17 && __usad(zero + 3, 9, 10) == 16);
    EXPECT(__dp4a(int(0xff020304) + zero, 0x02020202, 1) == 17);
    EXPECT(__dp4a(0xff020304u + zero, 0x02020202u, 1u) == 529);
    EXPECT(__dp2a_lo(int(0xffff0002) + zero, 0x01020304, 1) == 6 &&
           __dp2a_hi(0x00030002u + zero, 0x01020304u, 1u) == 8);
    EXPECT(__vadd4(word, other) == 0xacf03468 && __vaddus4(word, other) == 0xacf0ffff &&
           __vsubss2(other, word) == 0x88888878);
    EXPECT(__vminu4(word, other) == word && __vmins4(word, other) == other &&
           __vabs4(other) == 0x66442210);
    EXPECT(__vcmpeq4(word, 0x12005600) == 0xff00ff00 && __vsetgts2(word, other) == 0x00010001);
    EXPECT(__vsadu4(word, other) == 528 && __vavgu2(word, 0x00010000) == 0x091b2b3c);
    EXPECT(__vimax3_s32(zero - 1, 2, 1) == 2 && __vimax3_u32(zero - 1, 2, 1) == ~0u &&
           __vimin_s32_relu(zero - 1, 2) == 0);
    EXPECT(__viaddmin_s32(zero - 5, 2, 1) == -3 &&
           __viaddmax_s16x2_relu(0xfffe0002 + zero, 0x00010003, 0xffff0004) == 5);
    EXPECT(__vimin3_s16x2(word, other, 0x80000001) == 0x8000def0 &&
           __viaddmin_u16x2(word, 0x00010001, 0xffff0007) == 0x12350007);
    bool high, low;
    EXPECT(__vibmax_s16x2(0x0001ffff + zero, 0x00010002, &high, &low) == 0x00010002 && high &&
           !low);
    EXPECT(__vibmin_s32(zero - 1, 1, &low) == -1 && low && __vibmin_u32(zero - 1, 1, &low) == 1 &&
           !low);
    EXPECT(min(zero - 1, 1) == -1 && min(zero - 1, 1u) == 1 && max(zero + 1ll, -5ll) == 1);
    EXPECT(abs(zero - 7) == 7 && llabs(zero - (1ll << 40)) == 1ll << 40);
    EXPECT(sizeof(float3) == 12 && alignof(float4) == 16 && alignof(short4) == 8 &&
           alignof(uchar2) == 2);
}
