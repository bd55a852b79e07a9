format: 1
llvm: 12
style: {and: bare}
