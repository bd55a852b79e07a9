"""Probes of what a builtin means, and the judges of what compilers make of them."""
