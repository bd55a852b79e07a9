"""Experiments on MLIR's verifier: what it lets through must translate and be selected."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from nvptxgen.emit.mlir_tests import MlirTest, mlir_tests
from nvptxgen.meaning.experiments import Experiment, Trial, symptom
from nvptxgen.meaning.instruction import Fault
from nvptxgen.model.builtin import Builtin, Effect
from nvptxgen.model.errors import UserError
from nvptxgen.model.gate import Gate
from nvptxgen.model.probe import Language, Mode, Probe
from nvptxgen.model.release import Release
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.pipeline.compilers import Pipeline
from nvptxgen.toolchain.tools import Tools

_OTHER_TYPE = {"i1": "i32", "i32": "i64", "i64": "i32", "f32": "f64", "f64": "f32"}
_OPERATION = re.compile(r"(?m)^  (%result = )?(nvvm\.\S+).*\n")
_CSE = ("--cse", "--allow-unregistered-dialect")
_BATCH = 40

Subject = tuple[Builtin, MlirTest]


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
    """One target for nearly all: the oldest of each is the llvm and clang suites' concern."""
    plain = targets & targets.grid.box(sm for sm in targets.grid.sms if not sm.suffix)
    return (gate & plain or gate & targets or plain).highest()


def runs(tools: Tools, release: Release, entries: Iterable[Builtin]) -> list[partial[list[Trial]]]:
    require_dialect(tools, release)
    found, targets = _subjects(entries), release.back_end_targets
    batches = (found[start : start + _BATCH] for start in range(0, len(found), _BATCH))
    return [partial(_trials, tools, targets, batch) for batch in batches]


def _subjects(entries: Iterable[Builtin]) -> list[Subject]:
    """Of the many shapes of one matrix operation, the first with each gate."""
    found: dict[object, Subject] = {}
    for builtin in entries:
        for test in mlir_tests([builtin], ()):
            if test.is_translated and not test.defects:
                key = (test.title.split()[0], test.gate) if builtin.fragments else builtin.name
                found.setdefault(key, (builtin, test))
    return list(found.values())


def _trials(tools: Tools, targets: Gate, batch: Sequence[Subject]) -> list[Trial]:
    pipeline = Pipeline(tools, max(targets))
    controls = pipeline.verified([test.probe() for _, test in batch])
    trials, misuses = [], []
    for builtin, test in batch:
        home = newest_target(test.gate, targets)
        experiment = partial(_experiment, builtin, test)
        if controls[test.function].failed:
            cause = "mlir-opt refuses the operation as the spec has it"
            trials.append(Trial(experiment(Stage.WRONG_TYPE, test.text), home, [], unjudged=cause))
            continue
        misuses += [(experiment(Stage.WRONG_TYPE, t, n), home, t) for n, t in _retyped(test.text)]
        if old := _too_old(test.gate, targets):
            module = f'gpu.module @m [#nvvm.target<chip = "{old.sm}">] {{\n{test.text}}}\n'
            misuses.append((experiment(Stage.OLD_CHIP, module), old, test.text))
        if text := _under_cse(builtin, test):
            trials.append(Trial(experiment(Stage.CSE, text), home, []))
    verified = pipeline.verified([experiment.probe for experiment, _, _ in misuses])
    for misuse, target, text in misuses:
        is_refused = verified[misuse.probe.function].failed
        trial = Trial(misuse, target, [])
        trials.append(trial if is_refused else _followed(Pipeline(tools, target), trial, text))
    return _after_cse(pipeline, trials)


def _experiment(
    builtin: Builtin, test: MlirTest, check: Stage, text: str, tag: str = ""
) -> Experiment:
    name = f"{test.function}_{check.name.lower()}{tag}"
    probe = Probe(name, text.replace(test.function, name), language=Language.MLIR)
    variant = next(variant for variant in builtin.variants if variant.mlir)
    return Experiment(builtin, variant, test.title, check, probe, Mode(), lambda _: None)


def _retyped(text: str) -> Iterator[tuple[str, str]]:
    """The function with one type changed throughout. Attributes keep theirs."""
    for old, new in _OTHER_TYPE.items():
        pattern = rf"(\{{[^%\n]*\}}|.*llvm\.mlir\.constant.*)|(?<![\w.]){old}\b"
        changed = re.sub(pattern, partial(_unless_kept, new), text)
        if changed != text:
            yield f"_{old}", changed


def _unless_kept(new: str, match: re.Match[str]) -> str:
    return match[1] or new


def _too_old(gate: Gate, targets: Gate) -> Target | None:
    first = (gate & targets).lowest()
    older = (t for t in targets if first and t.sm.number < first.sm.number and not t.sm.suffix)
    return max(older, default=None)


def _followed(pipeline: Pipeline, trial: Trial, function: str) -> Trial:
    """A misuse that verifies is no fault if it also works."""
    probe = trial.experiment.probe
    name = re.findall(r"@(\w+)", function)[0]
    seen = pipeline.from_mlir([Probe(name, function)])[name]
    if not seen.failed:
        return trial
    commands = pipeline.commands(probe, seen.failed)
    if trial.experiment.check is Stage.OLD_CHIP:
        commands[:0] = [
            *pipeline.mlir_commands(["mlir-opt"]),
            ["grep", "-vE", r"^(  )?(gpu\.module|module|\})"],
        ]
    fault = Fault(
        "a verifier error",
        f"accepted; then {seen.failed}: {seen.message}",
        symptom(seen.message),
    )
    return trial._replace(commands=commands, fault=fault, stopped=seen.failed)


def _under_cse(builtin: Builtin, test: MlirTest) -> str | None:
    """The operation twice. Both results are used if it is volatile, and else only one."""
    variant, operation = builtin.variants[0], _OPERATION.search(test.text)
    if not (operation and (variant.has(Effect.VOLATILE) or variant.has(Effect.SIDE_EFFECT))):
        return None
    again = operation[0].replace("%result", "%again")
    if operation[1] and variant.has(Effect.VOLATILE):
        result_type = re.findall(r"llvm\.return %result : (.*)", test.text)[0]
        again += f'  "test.use"(%again) : ({result_type}) -> ()\n'
    return test.text.replace(operation[0], again + operation[0])


def _after_cse(pipeline: Pipeline, trials: Sequence[Trial]) -> list[Trial]:
    chosen = [trial for trial in trials if trial.experiment.check is Stage.CSE]
    printed = pipeline.verified([trial.experiment.probe for trial in chosen], *_CSE)
    results = [trial for trial in trials if trial.experiment.check is not Stage.CSE]
    for trial in chosen:
        seen, name = printed[trial.experiment.probe.function], trial.experiment.title.split()[0]
        if seen.failed:
            trial = trial._replace(unjudged="mlir-opt refuses two of the operation")
        elif seen.code[Stage.ROUND_TRIP].count(name) < 2:
            fault = Fault("two operations", "only one", name)
            trial = trial._replace(
                fault=fault, commands=pipeline.mlir_commands(["mlir-opt", *_CSE])
            )
        results.append(trial)
    return results
