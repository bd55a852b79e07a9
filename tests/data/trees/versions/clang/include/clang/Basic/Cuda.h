 enum class CudaVersion {
   CUDA_123,
   CUDA_128,
+  CUDA_129,
+  CUDA_130,
   FULLY_SUPPORTED = CUDA_123,
   PARTIALLY_SUPPORTED =
-      CUDA_128,
+      CUDA_130,
   NEW = 10000,
 };
