"""Takes probes through real compilers, and says what each made of them. It judges nothing."""
