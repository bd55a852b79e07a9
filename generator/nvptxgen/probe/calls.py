"""A call to a builtin or a wrapper with given constants, as CUDA source."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import ne

from nvptxgen.model.builtin import Builtin
from nvptxgen.model.ctype import CType
from nvptxgen.model.entry import Entry
from nvptxgen.model.forms import InlineAsm
from nvptxgen.model.gate import Gate
from nvptxgen.model.lowering import Param
from nvptxgen.model.probe import Probe
from nvptxgen.model.variant import Variant

DEVICE_MACRO = "#define __device__ __attribute__((device))\n"
HALF_FLAGS = ("-fnative-half-type", "-fnative-half-arguments-and-returns")


@dataclass(frozen=True, eq=False)
class Call:
    entry: Entry
    """A builtin or a wrapper."""
    constants: tuple[int, ...]
    variant: Variant | None = None
    """None if the constants are illegal."""

    @staticmethod
    def each(entry: Entry) -> list["Call"]:
        """A call for each variant of an entry.

        Inline assembly only prints its constants, so their combinations need no test. For inline
        assembly, a variant is skipped if it differs in more than one constant from the first
        variant with the same lowering and gate.
        """
        calls = []
        firsts: dict[tuple[int, Gate], tuple[int, ...]] = {}
        for variant in entry.variants:
            if isinstance(variant.lowering.form, InlineAsm):
                first = firsts.setdefault(
                    (id(variant.lowering), variant.isa_gate), variant.constants
                )
                if sum(map(ne, first, variant.constants)) > 1:
                    continue
            calls.append(Call(entry, variant.constants, variant))
        return calls

    @property
    def builtin(self) -> Builtin:
        """The entry as a `Builtin`, for callers that never handle wrappers."""
        assert isinstance(self.entry, Builtin)
        return self.entry

    @cached_property
    def params(self) -> tuple[Param, ...]:
        return self.entry.params + (self.variant.optional if self.variant else ())

    @cached_property
    def variables(self) -> tuple[Param, ...]:
        """The arguments that are not constants."""
        return tuple(param for param in self.params if not (param.immediate or param.literal))

    @cached_property
    def function(self) -> str:
        """The name of a function that makes just this call."""
        parts = [f"c{value}".replace("-", "m") for value in self.constants]
        parts += [param.name for param in self.params[len(self.entry.params) :]]
        return "_".join([f"test{self.entry.name}", *parts])

    @property
    def stores_result(self) -> bool:
        """Whether the test stores the result, since LLVM 18 crashes returning a 2-byte vector."""
        return self.entry.returns.lanes == 2 and self.entry.returns.size == 2

    @cached_property
    def definition(self) -> str:
        returns = self.entry.returns
        statement = f"{self};" if returns.is_void else f"return {self};"
        if self.stores_result:
            returns, statement = CType("v"), f"volatile {returns.cxx('result_')} = {self};"
        params = ", ".join(param.type.cxx(param.c_name) for param in self.variables)
        declarator = returns.cxx(f"{self.function}({params})")
        return f'extern "C" __device__ {declarator} {{\n  {statement}\n}}\n'

    def probe(self, checks: str = "") -> Probe:
        return Probe(
            self.function,
            source=checks + self.definition,
            prelude=(DEVICE_MACRO, *(f"{line}\n" for line in typedefs([self]))),
            flags=language_flags([self]),
            expression=self.shared_expression,
            params=tuple(shared_params([self])),
        )

    @property
    def shared_expression(self) -> str:
        """The call inside a function whose parameters are `shared_params`."""
        return self.expression(lambda param: _shared_name(param.type))

    def expression(self, argument: Callable[[Param], str]) -> str:
        constants = iter(self.constants)

        def spelt(param: Param) -> str:
            if param.immediate:
                return _literal(next(constants))
            return f'"{param.literal}"' if param.literal else argument(param)

        return f"{self.entry.name}({', '.join(map(spelt, self.params))})"

    def __str__(self) -> str:
        return self.expression(lambda param: param.c_name)


def _literal(value: int) -> str:
    return f"{value}ull" if value >= 2**63 else str(value)


def _shared_name(ctype: CType) -> str:
    """A parameter's name from its type: `f` for a float, `ui_cptr` for a const unsigned int *."""
    suffixes = "".join(ctype.suffixes).replace("D", "v").replace("*", "ptr").lower()
    return "_".join(filter(None, [ctype.element.encoded.replace("Y", "diff").lower(), suffixes]))


def shared_params(calls: Iterable[Call]) -> list[str]:
    """One parameter for each type that the calls pass."""
    types = {_shared_name(p.type): p.type for call in calls for p in call.variables}
    return [ctype.cxx(name) for name, ctype in sorted(types.items())]


def _types(calls: Iterable[Call]) -> set[CType]:
    return {t for call in calls for t in (call.entry.returns, *(p.type for p in call.params))}


def typedefs(calls: Iterable[Call]) -> list[str]:
    return sorted({ctype.element.typedef for ctype in _types(calls) if ctype.lanes})


def language_flags(calls: Iterable[Call]) -> tuple[str, ...]:
    return HALF_FLAGS if any(ctype.is_half for ctype in _types(calls)) else ()


def prelude(calls: Iterable[Call]) -> str:
    return DEVICE_MACRO + "".join(f"{line}\n" for line in typedefs(calls))
