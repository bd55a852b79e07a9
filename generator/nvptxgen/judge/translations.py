"""Puts the IR that an MLIR operation becomes through the contexts of effects and convergence."""

import re
from collections.abc import Sequence
from dataclasses import replace

from nvptxgen.judge.checks import Callees
from nvptxgen.judge.experiments import Experiment, Trial
from nvptxgen.judge.results import Result
from nvptxgen.judge.spec_experiments import Checker
from nvptxgen.judge.spec_reference import SpecReference
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.probe.contexts import IrCall
from nvptxgen.probe.mlir import MlirTest


def translation_trials(checker: Checker, target: Target, tests: Sequence[MlirTest]) -> list[Trial]:
    """The trials of the operations that translate. `check --suite mlir` reports any that do not."""
    translated = Pipeline(checker.tools, target).translated([test.probe() for test in tests])
    experiments: list[Experiment] = []
    for test in tests:
        if test.case and (module := translated[test.function].module):
            reference = replace(SpecReference.of(test.case, target), ptx=test.opcode or "")
            definition = module.portable(test.function)
            declarations = tuple(
                re.sub(r" #[0-9]+", "", line) for line in module.declarations_in(definition)
            )
            call = IrCall.of(test.case, checker.style).through(
                test.function, definition, declarations
            )
            experiments += checker.ir_experiments(call, Callees.OPERATION, reference, test.title)
    return list(map(_of_the_operation, checker.conduct(target, experiments)))


def _of_the_operation(trial: Trial) -> Trial:
    """Relabels a trial with an MLIR stage, to keep the operation's faults apart from the builtin's.

    A fault that is a known defect of the intrinsic itself is not held against the operation.
    """
    stage, fault = trial.result.check, trial.result.fault
    own = Stage.TRANSLATED_CONVERGENCE if stage is Stage.CONVERGENCE else Stage.TRANSLATED_EFFECTS
    mlir = trial.variant.mlir
    is_the_intrinsic = mlir and mlir.intrinsic == trial.variant.intrinsic
    defects = (d for d in trial.variant.defects if d.stage is stage and trial.target in d.targets)
    if fault and is_the_intrinsic and any(d.explains(fault.cause, fault.evidence) for d in defects):
        why = "it becomes an intrinsic that has this defect itself"
        return trial._replace(
            result=Result(own, unjudged=why, is_applicable=False), reproducer=None
        )
    return trial._replace(result=trial.result._replace(check=own))
