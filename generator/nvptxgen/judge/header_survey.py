"""Chooses the overloads and the targets of a header audit, and cuts the work into batches."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from nvptxgen.judge.experiments import TrialBatch
from nvptxgen.judge.header_experiments import HeaderExperiments
from nvptxgen.judge.kernel_attributes import attribute_trials
from nvptxgen.model.errors import UserError
from nvptxgen.model.fragment import Encoding
from nvptxgen.model.header_rules import HeaderRules
from nvptxgen.model.overload import Overload
from nvptxgen.model.probe import TRIPLE
from nvptxgen.model.signature import VOID
from nvptxgen.model.targets import Sm
from nvptxgen.probe.code import Code
from nvptxgen.probe.sdk_compilers import Clang, Nvcc, refuse_unfit_pair
from nvptxgen.toolchain.sdk import Sdk
from nvptxgen.toolchain.sdk_declarations import Declarations, read_declarations
from nvptxgen.toolchain.tools import Tools

# Batches are large, since each compiler spends most of a second parsing CUDA's headers per batch.
_BATCH = 450


def chosen_sms(
    tools: Tools, sdk: Sdk, named: Sequence[Sm] = (), *, exhaustive: bool = False
) -> list[Sm]:
    """The SMs to audit: the named ones, or else the oldest and newest that both compilers know.

    With `exhaustive` and no named SMs, every SM that both compilers know is audited.
    """
    front_end = tools.clang.front_end_sms(TRIPLE, tools.timeout)
    back_end = tools.clang.back_end_versions(TRIPLE, tools.timeout)
    if not (sms := sorted(sm for sm in sdk.sms if sm in front_end and sm in back_end)):
        raise UserError(f"clang {tools.clang.version} and CUDA {sdk.version} share no SM")
    for sm in named:
        if Sm(sm.number) not in sms or sm not in front_end:
            known = ", ".join(map(str, sms))
            raise UserError(f"clang and nvcc do not both know {sm}; they share {known}")
    if named:
        return sorted(set(named))
    return sorted(set(sms if exhaustive else (sms[0], sms[-1])))


@dataclass(frozen=True)
class HeaderSurvey:
    """The header functions to examine on one target."""

    clang: Clang
    rules: HeaderRules
    encodings: Mapping[str, Encoding]
    exhaustive: bool = False

    @cached_property
    def _nvcc(self) -> Nvcc:
        nvcc = Nvcc(self.clang.tools, self.clang.sdk, self.clang.sm)
        refuse_unfit_pair(self.clang, nvcc)
        return nvcc

    @cached_property
    def of_the_sdk(self) -> list[Overload]:
        declared = read_declarations(self._nvcc.sdk, self._nvcc.sm, self.rules)
        overloads = [*declared.functions, *_instances(declared, self.exhaustive)]
        kept = [o for o in overloads if not any(o in each for each in self.rules.left_out)]
        if not kept:
            raise UserError(
                f"libclang finds no device function in the SDK at {self._nvcc.sdk.root}"
            )
        return [each for overload in kept for each in self.rules.with_each_constant(overload)]

    @cached_property
    def portable_names(self) -> set[str]:
        """The functions in this clang's portable header, or none if an old clang lacks it."""
        header = self.rules.portable_header
        source = f"#if __has_include(<{header}>)\n#include <{header}>\n#endif\n"
        result = self.clang.run(self.clang.command("-E", "-P", "-nocudainc"), source)
        if not result.ok:
            raise UserError(f"clang cannot read its {header}: {result.complaint}")
        names = set(re.findall(r"(\w+)\s*\(", result.output))
        return {n for n in names if Overload(n, VOID, (), header) in self.rules.portable_names}

    @property
    def names(self) -> set[str]:
        attributes = {use.name for use in self.rules.kernel_attributes}
        return {overload.name for overload in self.of_the_sdk} | self.portable_names | attributes

    @property
    def without_meaning(self) -> set[str]:
        return self.portable_names - {each.overload.name for each in self.rules.portable}

    def sdk_tasks(self, is_wanted: Callable[[Overload], bool]) -> list[TrialBatch]:
        by_header: dict[str, list[Overload]] = {}
        for overload in filter(is_wanted, self.of_the_sdk):
            header = overload.file if overload.file in self.rules.included else ""
            by_header.setdefault(header, []).append(overload)
        tasks = []
        for header, overloads in by_header.items():
            clang, nvcc = self.clang.including(header), self._nvcc.including(header)
            experiments = HeaderExperiments(self.rules, self.encodings, clang, nvcc, {})
            tasks += _in_batches(experiments, overloads)
        return tasks

    def attribute_tasks(self, names: Container[str]) -> list[TrialBatch]:
        uses = [use for use in self.rules.kernel_attributes if use.name in names]
        return [partial(attribute_trials, self.clang, self._nvcc, uses)] if uses else []

    def tasks(self, is_wanted: Callable[[Overload], bool]) -> list[TrialBatch]:
        meanings = {
            each.overload: Code(each.ptx)
            for each in self.rules.portable
            if each.overload.name in self.portable_names
        }
        with_header = self.clang.including(self.rules.portable_header)
        portable = HeaderExperiments(self.rules, self.encodings, with_header, None, meanings)
        return self.sdk_tasks(is_wanted) + _in_batches(portable, list(filter(is_wanted, meanings)))


def _in_batches(experiments: HeaderExperiments, overloads: Sequence[Overload]) -> list[TrialBatch]:
    starts = range(0, len(overloads), _BATCH)
    return [partial(experiments.of, overloads[start : start + _BATCH]) for start in starts]


def _instances(declared: Declarations, exhaustive: bool) -> Iterator[Overload]:
    """The template instances to examine.

    Unless `exhaustive`, the templates of one name divide the types among themselves, instead of
    each being tried with every type.
    """
    by_name: dict[str, list[Sequence[Overload]]] = {}
    for instances in declared.templates:
        by_name.setdefault(instances[0].name, []).append(instances)
    for templates in by_name.values():
        for index, each in enumerate(templates):
            if exhaustive:
                yield from each
            else:
                yield from each[index % len(each) :: len(templates)]
