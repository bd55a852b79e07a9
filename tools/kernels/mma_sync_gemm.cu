// The main loop of a GEMM: one warp multiplies 64 x 32 by 32 x 64 halves at each step, from
// shared memory. It uses nvptx_mma.h, or with INLINE_PTX what one would write in its place.
#include "nvptx_mma.h"
using namespace nvptx_mma;

#ifdef INLINE_PTX
__attribute__((device, always_inline)) inline void load(int (&r)[4], const void *row) {
  using in_shared = const __attribute__((address_space(3))) void *;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"((unsigned)(unsigned long)(in_shared)row));
}
__attribute__((device, always_inline)) inline void
multiply(c_16x8_f32 &d, const a_16x16_f16 &a, const b_16x8_f16 &b) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
               "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+f"(d.r[0]), "+f"(d.r[1]), "+f"(d.r[2]), "+f"(d.r[3])
               : "r"(a.r[0]), "r"(a.r[1]), "r"(a.r[2]), "r"(a.r[3]), "r"(b.r[0]), "r"(b.r[1]));
}
#else
#define load ldmatrix_sync_aligned_m8n8_x4_b16
#define multiply(d, a, b) mma_m16n8k16_row_col_f32_f32(d, a, b, d)
#endif

using Chunk = unsigned __attribute__((vector_size(16)));

extern "C" __attribute__((global)) void gemm(c_16x8_f32 *d, const Chunk *from, int steps) {
  // Two stages, each of A and of B: 64 rows of four chunks.
  __attribute__((shared)) Chunk tiles[2][2][64 * 4];
  const int lane = lane_id();
  c_16x8_f32 sum[4][8] = {};
#pragma nounroll
  for (int step = 0; step < steps; ++step) {
    auto &stage = tiles[step & 1];
    auto at = [&](int matrix, int row, int chunk) {
      return &stage[matrix][row * 4 + (chunk ^ (row >> 1 & 3))];
    };
#pragma unroll
    for (int i = 0; i < 16; ++i)
      *at(i / 8, i % 8 * 8 + lane / 4, lane % 4) = from[(step * 16 + i) * 32 + lane];
    sync_warp();
#pragma unroll
    for (int chunk = 0; chunk < 4; chunk += 2) {
      a_16x16_f16 a[4];
      int b[4][4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        load(a[i].r, at(0, i * 16 + lane % 16, chunk + lane / 16));
        load(b[i], at(1, i * 16 + lane / 16 * 8 + lane % 8, chunk + lane / 8 % 2));
      }
#pragma unroll
      for (int i = 0; i < 32; ++i) {
        const b_16x8_f16 half = {{b[i % 8 / 2][i % 2 * 2], b[i % 8 / 2][i % 2 * 2 + 1]}};
        multiply(sum[i / 8][i % 8], a[i / 8], half);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 32; ++i)
    d[i * 32 + lane] = sum[i / 8][i % 8];
}
