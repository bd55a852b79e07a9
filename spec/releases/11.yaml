format: 2
llvm: 12
style: {and: bare}

fixed: barriers-forward

defects:
  root-approximated:
    match: __nvvm_sqrt_rn_(f|d)
    stage: fast-math
    symptom: .approx
    why: the call becomes llvm.sqrt, which fast-math may approximate
