from dataclasses import dataclass
from typing import Literal

from nvptxgen.cli.common import banner_command, concluded_quietly, load_model
from nvptxgen.cli.options import ModelOptions, operand, option, refuse_unused
from nvptxgen.emit.tests.llvm import wmma_script
from nvptxgen.emit.tests.memory import memory_test_text
from nvptxgen.emit.tests.mma_script import builtins_nvptx_mma
from nvptxgen.model.errors import UserError
from nvptxgen.model.gate_words import known_version
from nvptxgen.model.targets import Ptx, Sm, Target
from nvptxgen.verdict import Job, Verdict

_FOR_A_TARGET = {"builtins-nvptx-mma": builtins_nvptx_mma, "wmma": wmma_script}
_DEFAULT = Target(Sm.parse("70"), Ptx.parse("60"))
"""The default target of the upstream scripts that this command replaces."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Options(ModelOptions):
    command = "emit"
    example = "wmma --ptx 63 --gpu-arch 75"

    script: Literal["builtins-nvptx-mma", "wmma", "ld-st-addrspace"] = operand(
        "NAME", "one of %(choices)s"
    )
    ptx: Ptx | None = option("--ptx PTX", "the PTX version to test (default: 60)")
    gpu_arch: Sm | None = option("--gpu-arch SM", "the architecture to test (default: 70)")
    aa: bool = option("--aa", "use the 'a' form of the architecture")

    def refuse_idle(self) -> None:
        if self.script not in _FOR_A_TARGET:
            given = {"--ptx": self.ptx, "--gpu-arch": self.gpu_arch, "--aa": self.aa}
            refuse_unused(given, f"on {self.script}, which is the same for every target")
        if self.aa and self.gpu_arch and self.gpu_arch.suffix == "f":
            raise UserError(f"--aa does not go with {self.gpu_arch}")


def run(options: Options) -> Verdict:
    if options.script not in _FOR_A_TARGET:
        model = load_model(options)
        print(memory_test_text(model, banner_command(options, model, options.script)), end="")
        return concluded_quietly(Verdict(options.script, len(model.memory_accesses), job=Job.READ))
    sm = options.gpu_arch or _DEFAULT.sm
    target = Target(sm._replace(suffix="a") if options.aa else sm, options.ptx or _DEFAULT.ptx)
    model = load_model(options)
    for version in target:
        known_version(model.release.grid, str(version))
    flags = (f"--ptx={target.ptx.version}", f"--gpu-arch={target.sm.version}")
    command = banner_command(options, model, options.script, *flags)
    # Each of these scripts refuses a target for which it has nothing to print.
    print(_FOR_A_TARGET[options.script](model, target, command), end="")
    return Verdict(options.script, examined=1)
