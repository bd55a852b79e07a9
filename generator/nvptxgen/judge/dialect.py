"""Experiments on MLIR's NVVM dialect.

The verifier must reject what cannot work. So each operation is tried with other types, without each
of its attributes, and on a chip that is too old. A misuse that passes the verifier is then
translated and compiled, and is a fault if either step fails.

The optimisers must also keep an operation's effects. So each operation with an effect is run
through MLIR's `--cse`, and the IR that operations translate to goes through the contexts of the
table of checks.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from nvptxgen.judge.experiments import Trial, TrialBatch, in_batches
from nvptxgen.judge.results import Fault, Result
from nvptxgen.judge.spec_experiments import Checker
from nvptxgen.judge.translations import translation_trials
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import UserError
from nvptxgen.model.gate import Gate
from nvptxgen.model.probe import Language, Probe
from nvptxgen.model.release import Release
from nvptxgen.model.stages import Cause, Stage
from nvptxgen.model.targets import Target
from nvptxgen.model.variant import Effect
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.probe.mlir import MlirTest, mlir_tests, operation_test
from nvptxgen.probe.reproducer import Reproducer
from nvptxgen.probe.steps import NO_CODE
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse

_OTHER_TYPE = {"i1": "i32", "i32": "i64", "i64": "i32", "f32": "f64", "f64": "f32"}
_OTHER_KIND = {"i32": "f32", "f32": "i32", "i64": "f64", "f64": "i64"}
_PARAMETER = re.compile(r"(%\w+): (\w+)(?=[,)])")
_OPERATION = re.compile(r"(?m)^  (%result = )?(nvvm\.\S+).*\n")
_RESULT_TYPE = re.compile(r"llvm\.return %result : (.*)")
_CSE = ("--cse", "--allow-unregistered-dialect")
_BATCH = 40


def require_dialect(tools: Tools, release: Release) -> None:
    if not release.style.has_mlir:
        raise UserError(f"the spec does not describe the NVVM dialect of LLVM {release.number}")
    for name in ("mlir-opt", "mlir-translate", "llc"):
        tools.needed(name)
    nonsense = Probe("f", "llvm.func @f() {\n  nvvm.no.such\n  llvm.return\n}\n")
    if not Pipeline(tools, max(release.targets)).round_trip([nonsense])["f"].failed:
        raise UserError(
            f"{tools.needed('mlir-opt')} takes MLIR that is wrong, so it can judge nothing"
        )


def newest_target(gate: Gate, targets: Gate) -> Target:
    """The gate's newest target, preferring SMs with no `a` or `f` suffix.

    Other suites already try the oldest targets.
    """
    plain = targets & targets.grid.box(sm for sm in targets.grid.sms if not sm.suffix)
    return ((gate & plain) or (gate & targets) or plain).highest()


def runs(checker: Checker, release: Release, entries: Iterable[Entry]) -> list[TrialBatch]:
    tools = checker.tools
    require_dialect(tools, release)
    tests, by_target = _operations(entries), dict[Target, list[MlirTest]]()
    for test in (each for each in tests if each.gate & checker.targets):
        by_target.setdefault(newest_target(test.gate, checker.targets), []).append(test)
    batches = (tests[start : start + _BATCH] for start in range(0, len(tests), _BATCH))
    misuses = [partial(_trials, tools, release.back_end_targets, batch) for batch in batches]
    return [*misuses, *in_batches(partial(translation_trials, checker), by_target)]


def _operations(entries: Iterable[Entry]) -> list[MlirTest]:
    """The operations to try, with only one shape of a matrix operation for each gate."""
    found: dict[object, MlirTest] = {}
    for entry in entries:
        for test in mlir_tests([entry], ()):
            if test.is_translated and not test.defects:
                key = (test.title.split()[0], test.gate) if entry.fragments else entry.name
                found.setdefault(key, test)
    return list(found.values())


def _trials(tools: Tools, targets: Gate, batch: Sequence[MlirTest]) -> list[Trial]:
    pipeline = Pipeline(tools, max(targets))
    controls = pipeline.verified([test.probe() for test in batch])
    trials, misuses, doubled = [], [], []
    for test in batch:
        target = newest_target(test.gate, targets)
        if controls[test.function].failed:
            why = "mlir-opt refuses the operation as the spec has it"
            trial = _trial(test, Stage.WRONG_TYPE, target, test.text)
            # `check --suite mlir` reports the refusal, in its check of the round trip.
            result = Result(Stage.WRONG_TYPE, unjudged=why, excuse=Excuse.OUT_OF_SCOPE)
            trials.append(trial._replace(result=result))
            continue
        misused = {
            Stage.WRONG_TYPE: list(_retyped(test.text)),
            Stage.WRONG_RESULT_TYPE: _with_another_result(test.text),
            Stage.MISSING_ATTRIBUTE: _without_an_attribute(test),
        }
        for check, texts in misused.items():
            for number, text in enumerate(dict.fromkeys(texts)):
                misuses.append((_trial(test, check, target, text, number), text))
        if old := _too_old(test.gate, targets):
            module = f'gpu.module @m [#nvvm.target<chip = "{old.sm}">] {{\n{test.text}}}\n'
            misuses.append((_trial(test, Stage.OLD_CHIP, old, module), test.text))
        if twice := _under_cse(test):
            doubled.append(_trial(test, Stage.CSE, target, twice))
    verified = pipeline.verified([trial.probe for trial, _ in misuses])
    for trial, text in misuses:
        seen = verified[trial.probe.function]
        if not seen.failed:
            trial = _followed(tools, trial, text)
        elif seen.message != NO_CODE:  # mlir-opt crashed or hung, which is no refusal.
            fault = Fault.accepted("a verifier error", seen)._replace(actual=seen.message)
            commands = pipeline.mlir_commands(["mlir-opt"])
            trial = trial.failed(fault, Reproducer.of(trial.probe, commands))
        trials.append(trial)
    return [*trials, *_after_cse(pipeline, doubled)]


def _trial(test: MlirTest, check: Stage, target: Target, text: str, number: int = 0) -> Trial:
    """A trial of some MLIR text, which starts as a pass until the caller finds a fault."""
    name = f"{test.function}_{check.name.lower()}_{number}"
    probe = Probe(name, text.replace(test.function, name), language=Language.MLIR)
    assert test.case, "a module is no operation"
    return Trial(test.case, test.title, target, probe, Result(check))


def _retyped(text: str) -> Iterator[str]:
    """Copies of the function with a wrong type.

    Each copy either changes one type's width throughout, or switches one operand between integer
    and float.
    """
    for old, new in _OTHER_TYPE.items():
        if (changed := _with_type(text, old, new)) != text:
            yield changed
    signature, _, body = text.partition(")")
    # A fragment's registers are alike, so the first two operands of each type stand for the rest.
    parameters = _PARAMETER.findall(f"{signature})")
    for old, new in _OTHER_KIND.items():
        for name in [name for name, type_ in parameters if type_ == old][:2]:
            changed = signature.replace(f"{name}: {old}", f"{name}: {new}")
            yield f"{changed}){_with_type(body, old, new)}"


def _with_another_result(text: str) -> list[str]:
    """The function with a wrong result type: a pair for a scalar, or a struct's first member."""
    if not (found := _RESULT_TYPE.search(text)):
        return []
    old = found[1]
    members = re.fullmatch(r"!llvm\.struct<\((.*?)(?:, .*)?\)>", old)
    new = members[1] if members else f"!llvm.struct<({old}, i1)>"
    return [re.sub(rf"(?m){re.escape(old)}(?=( \{{)?$)", new, text)]


def _without_an_attribute(test: MlirTest) -> list[str]:
    assert test.case and test.case.variant.mlir, "a module is no operation"
    mlir = test.case.variant.mlir
    fewer = (tuple(a for a in mlir.attributes if a != left_out) for left_out in mlir.attributes)
    return [operation_test(test.case, replace(mlir, attributes=each)).text for each in fewer]


def _with_type(text: str, old: str, new: str) -> str:
    """The text with one type replaced by another, except in attributes and constants."""
    pattern = rf"(\{{[^%\n]*\}}|.*llvm\.mlir\.constant.*)|(?<![\w.]){old}\b"
    return re.sub(pattern, lambda match: match[1] or new, text)


def _too_old(gate: Gate, targets: Gate) -> Target | None:
    first = (gate & targets).lowest()
    older = (t for t in targets if first and t.sm.number < first.sm.number and not t.sm.suffix)
    return max(older, default=None)


def _followed(tools: Tools, trial: Trial, function: str) -> Trial:
    """Compiles a misuse that the verifier accepted, and reports a fault if compiling fails."""
    pipeline, name = Pipeline(tools, trial.target), re.findall(r"@(\w+)", function)[0]
    seen = pipeline.from_mlir([Probe(name, function)])[name]
    if not seen.failed:
        return trial
    commands = pipeline.commands(trial.probe, seen.failed)
    if trial.result.check is Stage.OLD_CHIP:
        commands[:0] = [
            *pipeline.mlir_commands(["mlir-opt"]),
            ["grep", "-vE", r"^(  )?(gpu\.module|module|\})"],
        ]
    return trial.failed(
        Fault.accepted("a verifier error", seen), Reproducer.of(trial.probe, commands)
    )


def _under_cse(test: MlirTest) -> str | None:
    """The function with its operation duplicated, or None if the operation has no effect to keep.

    Both results of a volatile operation are used, so that `--cse` cannot remove one as dead code.
    """
    assert test.case, "a module is no operation"
    variant, operation = test.case.variant, _OPERATION.search(test.text)
    if not (operation and (variant.has(Effect.VOLATILE) or variant.has(Effect.SIDE_EFFECT))):
        return None
    again = operation[0].replace("%result", "%again")
    if operation[1] and variant.has(Effect.VOLATILE):
        result_type = _RESULT_TYPE.findall(test.text)[0]
        again += f'  "test.use"(%again) : ({result_type}) -> ()\n'
    return test.text.replace(operation[0], again + operation[0])


def _after_cse(pipeline: Pipeline, trials: Sequence[Trial]) -> Iterator[Trial]:
    printed = pipeline.verified([trial.probe for trial in trials], *_CSE)
    for trial in trials:
        seen, name = printed[trial.probe.function], trial.title.split()[0]
        if seen.failed:
            why = "mlir-opt refuses two of the operation"
            yield trial._replace(result=Result(Stage.CSE, unjudged=why))
        elif seen.code[Stage.ROUND_TRIP].count(name) < 2:
            fault = Fault(Cause.MERGED, "two operations", "only one", shows=name)
            commands = pipeline.mlir_commands(["mlir-opt", *_CSE])
            yield trial.failed(fault, Reproducer.of(trial.probe, commands))
        else:
            yield trial
