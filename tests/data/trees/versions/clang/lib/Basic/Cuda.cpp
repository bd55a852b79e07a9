 static const Entry Releases[] = {
     CUDA_ENTRY(12, 8),
+    CUDA_ENTRY(12, 9),
+    CUDA_ENTRY(13, 0),
 };
 CudaVersion MinVersionForOffloadArch(OffloadArch A) {
   switch (A) {
   case OffloadArch::SM_101:
   case OffloadArch::SM_101a:
   case OffloadArch::SM_120:
     return CudaVersion::CUDA_128;
+  case OffloadArch::SM_110:
+  case OffloadArch::SM_110a:
+    return CudaVersion::CUDA_130;
   }
 }
 CudaVersion MaxVersionForOffloadArch(OffloadArch A) {
   switch (A) {
   case OffloadArch::SM_32_:
     return CudaVersion::CUDA_102;
+  case OffloadArch::SM_101:
+  case OffloadArch::SM_101a:
+    return CudaVersion::CUDA_129;
   default:
     return CudaVersion::NEW;
   }
 }
