-foreach sm = [90, 100, 101, 120] in {
+foreach sm = [90, 100, 101, 110, 120] in {
   // One feature for each SM, and one for its `a` target.
   def SM#sm : FeatureSM<""#sm, !mul(sm, 10)>;
   if !ge(sm, 90) then
     def SM#sm#a : FeatureSM<""#sm#"a", !add(!mul(sm, 10), 3)>;
 }
-foreach version = [70, 71, 72, 73, 74, 75, 76, 77, 78, 80, 85, 86, 87, 88] in
+foreach version = [70, 71, 72, 73, 74, 75, 76, 77, 78, 80, 85, 86, 87, 88,
+                   90] in
   def PTX#version: FeaturePTX<version>;
 def : Proc<"sm_101",  [SM101, PTX86]>;
 def : Proc<"sm_101a", [SM101a, PTX86]>;
+def : Proc<"sm_110",  [SM110, PTX90]>;
+def : Proc<"sm_110a", [SM110a, PTX90]>;
 def : Proc<"sm_120",  [SM120, PTX87]>;
