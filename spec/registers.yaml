format: 2
family: registers
title: Special registers
defaults: {operands: in-order, effects: none}

words:
  cluster_ctaid: {mlir: cluster.ctaid}
  cluster_nctaid: {mlir: cluster.nctaid}
  cluster_ctarank: {mlir: cluster.ctarank}
  cluster_nctarank: {mlir: cluster.nctarank}

builtins:
  - name: __nvvm_read_ptx_sreg_{register}_{axis}
    returns: s32
    attributes: [nothrow, const]
    ptx: mov.u32 $result, %{register}.{axis}
    mlir: "nvvm.read.ptx.sreg.{register.mlir}.{axis} : type($result)"
    variants:
      - {register: [tid, ntid, ctaid, nctaid], axis: [x, y, z, w]}
      - {register: [clusterid, nclusterid, cluster_ctaid, cluster_nctaid], axis: [x, y, z, w], needs: [sm_90, ptx78]}
      - {register: [cluster_ctarank, cluster_nctarank], needs: [sm_90, ptx78]}
      - {register: [laneid, warpid, nwarpid, smid, nsmid]}
      - {register: gridid, returns: s64, ptx: "mov.u64 $result, %gridid"}
      - {register: warpsize, ptx: "mov.u32 $result, WARP_SZ"}
      - {register: [lanemask_eq, lanemask_le, lanemask_lt, lanemask_ge, lanemask_gt]}
      - {register: [clock, pm0, pm1, pm2, pm3]}
      - {register: [clock64, globaltimer], returns: s64, ptx: "mov.u64 $result, %{register}"}
    rules:
      - {match: "*_(warpid|smid|clock*|pm?|globaltimer)", attributes: nothrow, effects: volatile}
      - {when: {register: globaltimer}, needs: sm_30}
      - {when: {axis: w}, mlir: ~}
      - {match: "*_(lanemask_*|pm?|warpid|nwarpid|smid|nsmid|gridid)", mlir: ~}
