 enum class OffloadArch {
   SM_32_,
   SM_101,
   SM_101a, // SM_110, in a comment, is not an enumerator.
+  SM_110,
+  SM_110a,
   SM_120,
   GFX600,
   CudaDefault = OffloadArch::SM_101,
 };
