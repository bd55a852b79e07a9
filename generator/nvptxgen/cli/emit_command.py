from argparse import Namespace

from nvptxgen.cli.common import (
    banner_command,
    concluded_quietly,
    load_model,
    refuse_unused,
)
from nvptxgen.emit.llvm_tests import wmma_script
from nvptxgen.emit.memory_tests import memory_test_text
from nvptxgen.emit.mma_script import builtins_nvptx_mma
from nvptxgen.model.errors import UserError
from nvptxgen.model.gate_words import known_version
from nvptxgen.model.targets import Ptx, Sm, Target
from nvptxgen.verdict import Job, Verdict

_FOR_A_TARGET = {"builtins-nvptx-mma": builtins_nvptx_mma, "wmma": wmma_script}
_DEFAULT = Target(Sm.parse("70"), Ptx.parse("60"))
"""The defaults of upstream's scripts."""


def run(args: Namespace) -> Verdict:
    if args.script not in _FOR_A_TARGET:
        given = {"--ptx": args.ptx, "--gpu-arch": args.gpu_arch, "--aa": args.aa}
        refuse_unused(given, f"on {args.script}, which is the same for every target")
        model = load_model(args)
        print(memory_test_text(model, banner_command(args, model, args.script)), end="")
        return concluded_quietly(Verdict(args.script, len(model.memory_accesses), job=Job.READ))
    sm = args.gpu_arch or _DEFAULT.sm
    if args.aa and sm.suffix == "f":
        raise UserError(f"--aa does not go with {sm}")
    target = Target(sm._replace(suffix="a") if args.aa else sm, args.ptx or _DEFAULT.ptx)
    model = load_model(args)
    for version in target:
        known_version(model.release.grid, str(version))
    flags = (f"--ptx={target.ptx.version}", f"--gpu-arch={target.sm.version}")
    command = banner_command(args, model, args.script, *flags)
    # Each of these scripts refuses a target for which it has nothing to print.
    print(_FOR_A_TARGET[args.script](model, target, command), end="")
    return Verdict(args.script, examined=1)
