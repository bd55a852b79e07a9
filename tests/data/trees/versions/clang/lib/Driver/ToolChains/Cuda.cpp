 CudaVersion getCudaVersion(uint32_t raw_version) {
   if (raw_version < 12090)
     return CudaVersion::CUDA_128;
+  if (raw_version < 13000)
+    return CudaVersion::CUDA_129;
+  if (raw_version < 13010)
+    return CudaVersion::CUDA_130;
   return CudaVersion::NEW;
 }
 // The gates of LLVM 21 leave out PTX 8.8, so CUDA 12.9 must not pick it.
 void choosePtx(CudaVersion Version) {
   switch (Version) {
+    CASE_CUDA_VERSION(130, 90);
+    CASE_CUDA_VERSION(129, 87);
     CASE_CUDA_VERSION(128, 87);
     CASE_CUDA_VERSION(126, 85);
   case clang::CudaVersion::NEW:
-    PtxFeature = "+ptx86";
+    PtxFeature = "+ptx90";
   }
 }
