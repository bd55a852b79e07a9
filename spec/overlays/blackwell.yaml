# Builtins for the intrinsics that sm_100 and sm_120 brought, but for those known to be broken.
format: 2
expose: [{first: sm_100..sm_121f}]
