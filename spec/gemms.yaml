# Warp-level GEMMs for `run`: the configurations of CUTLASS's sm_75 warp tests.
#   block   the tiles of A and B in shared memory
#   warps   the part of the product that one warp computes; each is a case
#   panel   how many elements lie side by side in a row of shared memory
format: 2

gemms:
  - {mma: __nvvm_mma_m16n8k8_row_col_f32_f32, layout: congruous, block: 128x128x8, panel: 64, warps: 32x128}
  - {mma: __nvvm_mma_m16n8k8_row_col_f32_f32, layout: congruous, block: 128x128x32, panel: 64, warps: [64x64, 32x32]}
  - {mma: __nvvm_mma_m16n8k8_row_col_f32_f32, layout: crosswise, block: 128x128x32, panel: 32, warps: [64x64, 64x32, 32x32, 32x16, 16x16]}
  - {mma: __nvvm_mma_m16n8k8_row_col_f32_f32, layout: crosswise, block: 128x128x64, panel: 64, warps: [64x64, 64x32, 32x32, 32x16, 16x16]}
  - {mma: __nvvm_mma_m8n8k16_row_col_satfinite_s8, layout: crosswise, block: 128x128x64, panel: 64, warps: [64x64, 64x32, 32x32, 32x16, 16x16]}
  - {mma: __nvvm_mma_m8n8k16_row_col_satfinite_s8, layout: interleaved, block: 128x128x64, panel: 32, warps: [64x64, 64x32, 32x32, 32x16, 16x16]}
  - {mma: __nvvm_mma_m8n8k32_row_col_satfinite_s4, layout: crosswise, block: 128x128x128, panel: 128, warps: [64x64, 64x32, 32x32, 32x16, 16x16]}
  - {mma: __nvvm_mma_m8n8k32_row_col_satfinite_s4, layout: interleaved, block: 128x128x128, panel: 64, warps: [64x64, 64x32, 32x32, 32x16, 16x16]}
  - {mma: __nvvm_mma_xor_popc_m8n8k128_row_col_b1, layout: crosswise, block: 128x128x512, panel: 512, warps: [64x64, 64x32, 32x32, 32x16, 16x16]}
