format: 2

fixed: numbered-barrier-forwards
