from argparse import Namespace

from nvptxgen.cli.common import banner_command, load_model
from nvptxgen.emit.llvm_tests import wmma_script
from nvptxgen.emit.memory_tests import memory_test_text
from nvptxgen.emit.mma_script import builtins_nvptx_mma
from nvptxgen.model.gate_words import known_version
from nvptxgen.model.targets import Target

_FOR_A_TARGET = {"builtins-nvptx-mma": builtins_nvptx_mma, "wmma": wmma_script}


def run(args: Namespace) -> int:
    model = load_model(args)
    if args.script not in _FOR_A_TARGET:
        print(memory_test_text(model, banner_command(args, model, args.script)), end="")
        return 0
    target = Target(args.gpu_arch._replace(suffix="a") if args.aa else args.gpu_arch, args.ptx)
    for version in target:
        known_version(model.release.grid, str(version))
    flags = (f"--ptx={target.ptx.version}", f"--gpu-arch={target.sm.version}")
    command = banner_command(args, model, args.script, *flags)
    print(_FOR_A_TARGET[args.script](model, target, command), end="")
    return 0
