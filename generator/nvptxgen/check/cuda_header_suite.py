"""`check --suite header`: compares the generated intrinsics header with the stock one and nvcc.

The generated header must declare each function of clang's own `__clang_cuda_intrinsics.h` with the
same prototype. Each function's code is also run in the PTX interpreter and compared with nvcc's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from nvptxgen.authorship import has_banner
from nvptxgen.check.meaning_suite import outcome_of
from nvptxgen.check.outcome import Outcome, Task
from nvptxgen.emit.headers.cuda_header import PATH, cuda_header_files
from nvptxgen.files import read_text
from nvptxgen.judge.experiments import TrialBatch
from nvptxgen.judge.header_survey import HeaderSurvey, chosen_sms
from nvptxgen.model.errors import UserError
from nvptxgen.model.header_function import HEADER_NAME, CudaHeader, PublicName
from nvptxgen.model.header_rules import HeaderRules
from nvptxgen.model.overload import Overload
from nvptxgen.model.release import Model
from nvptxgen.model.targets import Sm, Target
from nvptxgen.probe.header_calls import HeaderCall
from nvptxgen.probe.sdk_compilers import Clang, Nvcc, refuse_unfit_pair
from nvptxgen.toolchain.cache import kept
from nvptxgen.toolchain.sdk import Sdk
from nvptxgen.toolchain.sdk_declarations import functions_in
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse

_DECLARATION = "declaration"
_BESIDE_NVCC = "nvcc"


def cuda_header_suite(tools: Tools, model: Model, chosen: Sequence[PublicName]) -> list[Task]:
    if not (chosen and model.cuda_header):
        return []
    try:
        sdk = Sdk.find(tools.cuda_path)
        sms = chosen_sms(tools, sdk, exhaustive=True)
        refuse_unfit_pair(Clang(tools, sdk, sms[-1]), Nvcc(tools, sdk, sms[-1]))
    except UserError as error:
        if tools.cuda_path:
            raise
        # The user named no SDK, so one that does not suit this clang counts as a missing tool.
        why = error.cause.partition(". To see it")[0]
        skipped = [
            Outcome.of(each.name, each.source, _BESIDE_NVCC).skipped(why, Excuse.TOOL_ABSENT)
            for each in chosen
        ]
        return [lambda: skipped]
    own = kept({HEADER_NAME: cuda_header_files(model, "nvptxgen generate")[PATH].encode()})
    clang = Clang(tools, sdk, sms[-1], (f"-I{own}",))
    suite = _Suite(model, model.cuda_header, model.header_rules, clang, chosen)
    failure = clang.run(clang.command("-fsyntax-only"), "")
    if not failure.ok:
        broken = Outcome.of(HEADER_NAME, model.cuda_header.source, _DECLARATION)
        return [lambda: [broken.failed("a header that compiles", failure.complaint)]]
    return [*suite.declaration_tasks(sms), *suite.nvcc_tasks(sms)]


@dataclass(frozen=True)
class _Suite:
    model: Model
    header: CudaHeader
    rules: HeaderRules
    clang: Clang
    """A clang whose include path has the generated header ahead of its own."""
    chosen: Sequence[PublicName]

    def _target(self, sm: Sm) -> Target | None:
        grid = self.model.release.grid
        return grid.box([sm]).lowest() if sm in grid.sms else None

    def declaration_tasks(self, sms: Sequence[Sm]) -> list[Task]:
        """Tasks that compare the declarations of the generated header with the stock header's.

        One task uses the host pass, in which every function is declared. The others each use the
        newest SM below some function's gate.
        """
        gates = {f.condition.first_sm for each in self.chosen for f in each.functions}
        below = {max((sm for sm in sms if gate and sm < gate), default=None) for gate in gates}
        return [partial(self._declarations, sm) for sm in (None, *sorted(filter(None, below)))]

    def _declared(self, clang: Clang, sm: Sm | None) -> tuple[Overload, ...]:
        command = replace(clang, sm=sm or clang.sm).command(
            "-E", *([] if sm else ["--cuda-host-only"])
        )
        if not (result := clang.run(command, "")).ok:
            raise UserError(f"clang cannot preprocess an empty file: {result.complaint}")
        return functions_in(result.output, HEADER_NAME)

    def _declarations(self, sm: Sm | None) -> list[Outcome]:
        whole = Outcome.of(HEADER_NAME, self.header.source, _DECLARATION, sm and self._target(sm))
        stock = self._declared(replace(self.clang, flags=()), sm)
        path = self.clang.tools.clang.headers / HEADER_NAME
        if not stock or (path.is_file() and has_banner(read_text(path))):
            return [
                whole.skipped("this clang has no stock header to compare with", Excuse.PART_ABSENT)
            ]
        ours = {overload.signature: overload for overload in self._declared(self.clang, sm)}
        names = {
            name for each in self.chosen for name in (each.name, *(f.name for f in each.functions))
        }
        is_whole = len(self.chosen) == len(self.header.public_names)
        public = {f.name: each for each in self.header.public_names for f in each.functions}
        outcomes = []
        for theirs in (overload for overload in stock if is_whole or overload.name in names):
            outcome = replace(whole, name=theirs.name, call=theirs.signature)
            if each := public.get(theirs.name):
                outcome = replace(outcome, name=each.name, source=each.source)
            found = ours.get(theirs.signature)
            actual = _prototype(found) if found else "no such function"
            wanted = _prototype(theirs)
            outcomes.append(outcome if actual == wanted else outcome.failed(wanted, actual))
        return outcomes

    def nvcc_tasks(self, sms: Sequence[Sm]) -> Iterator[Task]:
        """Tasks that compare the code of each function with nvcc's, on the newest SM.

        A function that is written out in the header's template, rather than generated from the
        spec, is also compared on the oldest SM.
        """
        newest = HeaderSurvey(self.clang, self.rules, self.model.encodings)
        by_name = {each.name: each for each in self.chosen}

        def is_ours(overload: Overload) -> bool:
            name = by_name.get(overload.name)
            calls = (probe.arguments for probe in HeaderCall.each(overload))
            return name is not None and any(name.stands_for(overload, call) for call in calls)

        tasks = newest.sdk_tasks(is_ours)
        if any(not each.functions for each in self.chosen):
            oldest = replace(newest, clang=replace(self.clang, sm=sms[0]))
            tasks += oldest.sdk_tasks(lambda o: is_ours(o) and not by_name[o.name].functions)
        yield from (partial(self._beside_nvcc, by_name, task) for task in tasks)
        twins = {overload.name for overload in newest.of_the_sdk if is_ours(overload)}
        alone = [
            Outcome.of(each.name, each.source, _BESIDE_NVCC).left_out("nvcc has no such function")
            for each in self.chosen
            if each.name not in twins
        ]
        yield lambda: alone

    def _beside_nvcc(self, by_name: dict[str, PublicName], task: TrialBatch) -> list[Outcome]:
        outcomes = []
        for trial in task():
            call, fault = trial.header_call, trial.result.fault
            name = by_name[call.overload.name]
            if not name.stands_for(call.overload, call.arguments):
                continue
            if fault and self.rules.allowance(call.overload, fault.cause, fault.expected):
                trial = trial._replace(result=trial.result._replace(fault=None))
            outcomes.append(outcome_of(trial, call.overload.name, name.source))
        return outcomes


def _prototype(overload: Overload) -> str:
    types = (p.type.spelling + (" = ..." if p.has_default else "") for p in overload.parameters)
    return overload.returns.declaring(f"{overload.name}({', '.join(types)})")
