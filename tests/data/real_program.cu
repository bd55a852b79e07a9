// Uses the libraries that build on the intrinsics header. Only the last kernel
// calls functions that the audit finds wrong in the stock one.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_reduce.cuh>
#include <cuda_fp16.h>
#include <mma.h>

namespace cg = cooperative_groups;
using namespace nvcuda;

extern "C" __global__ void multiply(const half *a, const half *b, float *c) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 0.0f);
  wmma::load_matrix_sync(left, a, 16);
  wmma::load_matrix_sync(right, b, 16);
  wmma::mma_sync(sum, left, right, sum);
  wmma::store_matrix_sync(c, sum, 16, wmma::mem_row_major);
}

extern "C" __global__ void in_groups(double *values, int *counts) {
  cg::thread_block block = cg::this_thread_block();
  cg::thread_block_tile<16> tile = cg::tiled_partition<16>(block);
  double value = values[block.thread_rank()];
  values[block.thread_rank()] = value + tile.shfl_down(value, 1);
  block.sync();
  counts[block.thread_rank()] =
      cg::reduce(tile, counts[0], cg::plus<int>()) + tile.ballot(value > 0);
}

extern "C" __global__ void halves(half2 *values) {
  half2 own = __ldg(values + threadIdx.x);
  values[threadIdx.x] = __hfma2(own, __shfl_xor_sync(~0u, own, 1), own);
}

extern "C" __global__ void block_sum(const float *values, float *total) {
  using Reduce = cub::BlockReduce<float, 128>;
  __shared__ Reduce::TempStorage storage;
  float sum = Reduce(storage).Sum(__ldg(values + threadIdx.x));
  if (threadIdx.x == 0)
    atomicAdd(total, sum);
}

extern "C" __global__ void in_a_warp(long long *values, unsigned *masks) {
  long long value = __shfl_up_sync(__activemask(), values[threadIdx.x], 2, 8);
  __syncwarp();
  masks[threadIdx.x] = __match_any_sync(~0u, value) +
                       __reduce_max_sync(~0u, masks[0]) + __clusterDim().y +
                       __cvta_generic_to_shared(masks);
}

extern "C" __global__ void with_findings(float4 *values) {
  values[1].x = sqrtf(__ldg(values).y);
}

int main() {
  block_sum<<<1, 128>>>(nullptr, nullptr);
  return cudaDeviceSynchronize();
}
