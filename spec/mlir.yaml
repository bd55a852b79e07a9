# Cases of the NVVM dialect that no builtin stands for: attributes, and forms that must be refused.
format: 2

mlir-cases:
  - name: __attribute_target
    module: |
      gpu.module @one [#nvvm.target<chip = "sm_90", features = "+ptx78", flags = {fast, ftz}, link = ["math.bc"]>] {
      }
      gpu.module @several [#nvvm.target<chip = "sm_75">, #nvvm.target<chip = "sm_80">] {
      }

  - name: __attribute_grid_constant
    needs: [sm_70, ptx77]
    ptx: cvta.param.u64
    module: |
      llvm.func @use(!llvm.ptr)
      llvm.func @kernel(%value: !llvm.ptr {llvm.byval = i64, nvvm.grid_constant}) attributes {nvvm.kernel} {
        llvm.call @use(%value) : (!llvm.ptr) -> ()
        llvm.return
      }

  - name: __attribute_target_level
    error: optimization level must be a number between 0 and 3
    module: |
      gpu.module @eager [#nvvm.target<O = 4>] {}

  - name: __attribute_kernel_outside_llvm_func
    error: attribute attached to unexpected op
    module: |
      func.func private @plain() attributes {nvvm.kernel}

  - name: __attribute_grid_constant_outside_kernel
    error: must be present only on kernel arguments
    module: |
      llvm.func @device(%value: !llvm.ptr {llvm.byval = i64, nvvm.grid_constant}) { llvm.return }

  - name: __attribute_grid_constant_by_reference
    error: requires the argument to also have attribute
    module: |
      llvm.func @kernel(%value: !llvm.ptr {nvvm.grid_constant}) attributes {nvvm.kernel} { llvm.return }

  - name: __attribute_grid_constant_with_value
    error: must be a unit attribute
    module: |
      llvm.func @kernel(%value: !llvm.ptr {llvm.byval = i64, nvvm.grid_constant = 1}) attributes {nvvm.kernel} { llvm.return }

  - name: __refused_layout
    error: requires layoutA
    module: |
      llvm.func @f(%a: vector<2xf16>, %c: vector<2xf16>) -> !llvm.struct<(vector<2xf16>, vector<2xf16>)> {
        %d = nvvm.mma.sync A[%a, %a] B[%a] C[%c, %c] {shape = #nvvm.shape<m = 16, n = 8, k = 8>,
          layoutA = #nvvm.mma_layout<col>, layoutB = #nvvm.mma_layout<col>, multiplicandAPtxType = #nvvm.mma_type<f16>, multiplicandBPtxType = #nvvm.mma_type<f16>}
          : (vector<2xf16>, vector<2xf16>, vector<2xf16>) -> !llvm.struct<(vector<2xf16>, vector<2xf16>)>
        llvm.return %d : !llvm.struct<(vector<2xf16>, vector<2xf16>)>
      }

  - name: __refused_result
    error: ctype does not match dtype
    module: |
      llvm.func @f(%a: vector<2xf16>, %c: vector<2xf16>) -> !llvm.struct<(f32, f32, f32, f32)> {
        %d = nvvm.mma.sync A[%a, %a, %a, %a] B[%a, %a] C[%c, %c] {shape = #nvvm.shape<m = 16, n = 8, k = 16>,
          layoutA = #nvvm.mma_layout<row>, layoutB = #nvvm.mma_layout<col>, multiplicandAPtxType = #nvvm.mma_type<f16>, multiplicandBPtxType = #nvvm.mma_type<f16>}
          : (vector<2xf16>, vector<2xf16>, vector<2xf16>) -> !llvm.struct<(f32, f32, f32, f32)>
        llvm.return %d : !llvm.struct<(f32, f32, f32, f32)>
      }

  - name: __refused_count
    error: Could not match types
    module: |
      llvm.func @f(%a: vector<2xf16>, %c: vector<2xf16>) -> !llvm.struct<(vector<2xf16>, vector<2xf16>)> {
        %d = nvvm.mma.sync A[%a, %a, %a] B[%a, %a] C[%c, %c] {shape = #nvvm.shape<m = 16, n = 8, k = 16>,
          layoutA = #nvvm.mma_layout<row>, layoutB = #nvvm.mma_layout<col>, multiplicandAPtxType = #nvvm.mma_type<f16>, multiplicandBPtxType = #nvvm.mma_type<f16>}
          : (vector<2xf16>, vector<2xf16>, vector<2xf16>) -> !llvm.struct<(vector<2xf16>, vector<2xf16>)>
        llvm.return %d : !llvm.struct<(vector<2xf16>, vector<2xf16>)>
      }

  - name: __refused_sparse_count
    error: Could not match types
    module: |
      llvm.func @f(%a: i32, %c: f32, %m: i32) -> !llvm.struct<(f32, f32, f32, f32)> {
        %s = llvm.mlir.constant(0 : i32) : i32
        %d = nvvm.mma.sp.sync A[%a, %a] B[%a, %a] C[%c, %c, %c, %c] sparseMetadata[%m] selector[%s] {shape = #nvvm.shape<m = 16, n = 8, k = 64>,
          multiplicandAPtxType = #nvvm.mma_type<e4m3>, multiplicandBPtxType = #nvvm.mma_type<e4m3>}
          : (i32, i32, f32) -> !llvm.struct<(f32, f32, f32, f32)>
        llvm.return %d : !llvm.struct<(f32, f32, f32, f32)>
      }
