"""The test that upstream's builtins-nvptx-mma.py prints, with its macros and prefixes."""

from nvptxgen.emit.tests.cuda import abridged, gate_error
from nvptxgen.model.edges import first_target, refusing_targets
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model
from nvptxgen.model.targets import Target
from nvptxgen.probe.calls import Call, shared_params
from nvptxgen.probe.ir import callee
from nvptxgen.render import render


def builtins_nvptx_mma(model: Model, target: Target, command: str) -> str:
    release = model.release
    wmma = [builtin for builtin in model.builtins if builtin.wmma_role]
    groups: dict[Target, list[Call]] = {}
    for builtin in wmma:
        if target in builtin.accepted:
            groups.setdefault(first_target(builtin, release), []).extend(Call.each(builtin))
    if not groups:
        raise UserError(f"LLVM {release.number} has no WMMA builtin on {target}")
    anywhere = release.grid.nowhere
    for builtin in wmma:
        anywhere |= builtin.accepted
    return render(
        "clang/test/CodeGen/builtins-nvptx-mma.cu",
        command=command,
        target=target,
        below=refusing_targets(anywhere.written, release)[:1],
        params=shared_params(call for calls in groups.values() for call in calls),
        groups=[
            (first, f"CHECK_PTX{first.ptx.number}_SM{first.sm.number}", groups[first])
            for first in sorted(groups, key=lambda first: (first.ptx, first.sm))
        ],
        callee=lambda call: callee(call.variant, release.style),
        error=lambda call: abridged(gate_error(call.builtin, release, target)).messages[0],
    )
