# Builtins for the intrinsics that sm_90 brought, but for those known to be broken.
format: 2
expose: [{first: sm_90..sm_90a}]
