from argparse import Namespace

from nvptxgen.cli.common import banner_command, load_model
from nvptxgen.emit.mma_script import builtins_nvptx_mma
from nvptxgen.model.gate_words import known_version
from nvptxgen.model.targets import Target

_SCRIPTS = {"builtins-nvptx-mma": builtins_nvptx_mma}


def run(args: Namespace) -> int:
    model = load_model(args)
    target = Target(args.gpu_arch._replace(suffix="a") if args.aa else args.gpu_arch, args.ptx)
    for version in target:
        known_version(model.release.grid, str(version))
    flags = (f"--ptx={target.ptx.version}", f"--gpu-arch={target.sm.version}")
    command = banner_command(args, model, args.script, *flags)
    print(_SCRIPTS[args.script](model, target, command), end="")
    return 0
