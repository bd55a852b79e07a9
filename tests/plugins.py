"""Builds a plugin with the command, and compiles code with it."""

from support import execute, llvm_bin, nvptxgen, tools

DEVICE = ("-cc1", "-triple", "nvptx64-nvidia-cuda", "-fcuda-is-device", "-x", "cuda")


def build(release=22, *options):
    return nvptxgen("plugin", "-o", "new.so", "--llvm-bin", llvm_bin(release), *options)


def compile_(body, sm="sm_80", ptx="ptx71", action="-S", *flags):
    target = ("-target-cpu", sm, "-target-feature", f"+{ptx}", "-load", "./new.so")
    source = f"#define D __attribute__((device))\n{body}"
    return execute(
        llvm_bin(22) / "clang", *DEVICE, *target, action, *flags, "-o", "-", "-", input=source
    )


def check(suite, release, *options):
    tools(release)
    common = ("--format=json", "--timeout=60", "--llvm-bin", llvm_bin(release))
    return nvptxgen("check", "--suite", suite, *common, *options)
