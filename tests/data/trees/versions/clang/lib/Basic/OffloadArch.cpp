 static const Name Names[] = {
-    SM(101), SM(101a), SM(120),
+    SM(101), SM(101a), SM(110), SM(110a), SM(120),
     GFX(600),
 };
