"""Compares the model's prototypes with the ones that a clang resolves."""

import re
from collections.abc import Sequence
from dataclasses import replace

from nvptxgen.check.outcome import Outcome
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.probe import DEVICE_FLAGS
from nvptxgen.probe.calls import Call, language_flags, prelude
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.toolchain.declarations import types_from_ast_dump, types_from_libclang
from nvptxgen.toolchain.tools import Tools

_NO_THROW = re.compile(r" (?:noexcept|throw\(\)|__attribute__\(\(nothrow\)\))")
_NO_RETURN = " __attribute__((noreturn))"


def check_prototypes(tools: Tools, builtins: Sequence[Builtin]) -> list[Outcome]:
    calls = [Call.each(builtin)[0] for builtin in builtins]
    # Clang prints both the builtin's type and the model's, so no spelling has to be parsed.
    lines = [prelude(calls), "template <class> struct type;"]
    lines += [f"extern type<{b.prototype.cxx()}> model{b.name};" for b in builtins]
    lines += ["__device__ void f() {", *(f"{builtin.name}();" for builtin in builtins), "}\n"]
    source, flags = "\n".join(lines), language_flags(calls)
    types = types_from_libclang(tools.clang, source, *flags)
    if not all(builtin.name in types for builtin in builtins):
        types = types_from_ast_dump(tools.clang, source, *DEVICE_FLAGS, *flags)
    return [_compare(builtin, types) for builtin in builtins]


def _compare(builtin: Builtin, types: dict[str, str]) -> Outcome:
    outcome = Outcome.of(builtin.name, builtin.source, "prototype")
    if builtin.name not in types:
        return outcome.failed(builtin.signature, "this clang has no such builtin")
    # Whether nothrow shows in a type depends on the release.
    actual = _NO_THROW.sub("", types[builtin.name])
    expected = types.get(f"model{builtin.name}", builtin.signature)
    expected = expected.removeprefix("type<").removesuffix(">").strip()
    if "r" in builtin.row.attributes:
        expected += _NO_RETURN
    return outcome if actual == expected else outcome.failed(expected, actual)


def check_constant_arguments(pipeline: Pipeline, builtins: Sequence[Builtin]) -> list[Outcome]:
    """Checks that clang refuses a variable for each argument that must be a constant.

    The prototype check cannot see this requirement, since it is not part of a function's type.
    """
    cases = []
    for builtin in builtins:
        for index, param in enumerate(builtin.params):
            if param.immediate:
                params = list(builtin.params)
                params[index] = replace(param, immediate=None)
                constants = tuple(p.immediate.samples[0] for p in params if p.immediate)
                cases.append((param.name, Call(replace(builtin, params=tuple(params)), constants)))
    probes = [call.probe() for _, call in cases]
    errors = pipeline.diagnostics(probes)
    outcomes = []
    for (name, call), probe in zip(cases, probes, strict=True):
        outcome = Outcome.of(call.entry.name, call.entry.source, "constant", call=str(call))
        if "must be a constant integer" not in (actual := errors.get(probe, "accepted")):
            outcome = outcome.failed(f"an error, since '{name}' must be a constant", actual)
        outcomes.append(outcome)
    return outcomes
