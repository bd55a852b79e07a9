foreach version = [60, 61, 63, 64, 65] in
  def PTX#version : FeaturePTX<version>;
foreach sm = [70, 72, 75] in {
  def SM#sm : FeatureSM<""#sm, !mul(sm, 10)>;
  if !ge(sm, 75) then
    def SM#sm#a : FeatureSM<""#sm#"a", !add(!mul(sm, 10), 3)>;
}
def : Proc<"sm_75", [SM75, PTX63]>;
