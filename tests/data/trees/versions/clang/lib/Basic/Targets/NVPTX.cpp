 StringRef archCode() {
   switch (GPU) {
   case OffloadArch::UNKNOWN:
     return "";
   case OffloadArch::SM_101:
   case OffloadArch::SM_101a:
     return "1010";
+  case OffloadArch::SM_110:
+  case OffloadArch::SM_110a:
+    return "1100";
   case OffloadArch::SM_120:
     return "1200";
   }
 }
 void defineMacros() {
   Builder.defineMacro("__CUDA_ARCH__", archCode());
   switch (GPU) {
   case OffloadArch::SM_101a:
+  case OffloadArch::SM_110a:
     Builder.defineMacro("__CUDA_ARCH_FEAT_SM" + archCode().drop_back() + "_ALL");
   }
 }
