# Attributes of the NVVM dialect. They have no instruction, so each entry is a whole module.
format: 1
family: kernels
title: Targets, kernels and their arguments

intrinsics:
  - builtin: __attribute_target
    mlir-module: |
      gpu.module @one [#nvvm.target<chip = "sm_90", features = "+ptx78", flags = {fast, ftz}, link = ["math.bc"]>] {
      }
      gpu.module @several [#nvvm.target<chip = "sm_75">, #nvvm.target<chip = "sm_80">] {
      }

  - builtin: __attribute_grid_constant
    needs: [sm_70, ptx77]
    ptx: cvta.param.u64
    mlir-module: |
      llvm.func @use(!llvm.ptr)
      llvm.func @kernel(%value: !llvm.ptr {llvm.byval = i64, nvvm.grid_constant}) attributes {nvvm.kernel} {
        llvm.call @use(%value) : (!llvm.ptr) -> ()
        llvm.return
      }

  - builtin: __attribute_target_level
    mlir-error: optimization level must be a number between 0 and 3
    mlir-module: |
      gpu.module @eager [#nvvm.target<O = 4>] {}

  - builtin: __attribute_kernel_outside_llvm_func
    mlir-error: attribute attached to unexpected op
    mlir-module: |
      func.func private @plain() attributes {nvvm.kernel}

  - builtin: __attribute_grid_constant_outside_kernel
    mlir-error: must be present only on kernel arguments
    mlir-module: |
      llvm.func @device(%value: !llvm.ptr {llvm.byval = i64, nvvm.grid_constant}) { llvm.return }

  - builtin: __attribute_grid_constant_by_reference
    mlir-error: requires the argument to also have attribute
    mlir-module: |
      llvm.func @kernel(%value: !llvm.ptr {nvvm.grid_constant}) attributes {nvvm.kernel} { llvm.return }

  - builtin: __attribute_grid_constant_with_value
    mlir-error: must be a unit attribute
    mlir-module: |
      llvm.func @kernel(%value: !llvm.ptr {llvm.byval = i64, nvvm.grid_constant = 1}) attributes {nvvm.kernel} { llvm.return }

rules:
  - {intrinsic: ~}
