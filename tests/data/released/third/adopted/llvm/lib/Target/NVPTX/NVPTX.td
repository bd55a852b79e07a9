foreach version = [60, 61, 63, 64, 65] in
  def PTX#version : FeaturePTX<version>;
def : Proc<"sm_75", [SM75, PTX63]>;
