// What one would write in place of the builtins in the wgmma tile of docs/isa.md.
#define __nvvm_fence_proxy_async_shared_cta() asm volatile("fence.proxy.async.shared::cta;" ::: "memory")
#define __nvvm_wgmma_fence() asm volatile("wgmma.fence.sync.aligned;" ::: "memory")
#define __nvvm_wgmma_commit_group() asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory")
#define __nvvm_wgmma_wait_group(n) asm volatile("wgmma.wait_group.sync.aligned " #n ";" ::: "memory")
#define __nvvm_wgmma_pin_f32(value) asm volatile("" : "+f"(*(value))::"memory")

#define EIGHT(d, i)                                                                        \
  "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), \
      "+f"(d[i + 6]), "+f"(d[i + 7])

// The tile always accumulates, and neither negates nor transposes.
#define __nvvm_wgmma_mma_async_m64n64k16_f32_f16_f16_ss(d, a, b, ...)                      \
  asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "                       \
               "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "   \
               "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, "    \
               "%30, %31}, %32, %33, 1, 1, 1, 0, 0;"                                       \
               : EIGHT(d, 0), EIGHT(d, 8), EIGHT(d, 16), EIGHT(d, 24)                      \
               : "l"(a), "l"(b))
