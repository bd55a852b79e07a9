 bool hasUnifiedMemory(OffloadArch Arch) {
   switch (Arch) {
   case OffloadArch::SM_32_:
     return false;
   case OffloadArch::SM_101:
   case OffloadArch::SM_101a:
+  case OffloadArch::SM_110:
+  case OffloadArch::SM_110a:
   case OffloadArch::GFX600:
     return true;
   }
 }
