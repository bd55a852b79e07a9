"""A compiler's output, cut into functions so that any subset can go on to the next tool."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from nvptxgen.model.globs import alternatives
from nvptxgen.model.targets import Target

_IR_FUNCTION = re.compile(r"^define [^@\n]*@(\w+)\(.*\n(?:.*\n)*?\}\n", re.MULTILINE)
_PTX_FUNCTION = re.compile(r"^\.visible \.(?:func|entry)\s+(?:\([^)]*\)\s*)?(\w+)\(", re.MULTILINE)
_STACK_TRAFFIC = re.compile(r"\.param|%SP|^ret$|^\.")


@dataclass(frozen=True)
class Listing:
    head: str
    functions: dict[str, str]
    tail: str = ""

    @staticmethod
    def of_ir(text: str) -> "Listing":
        matches = list(_IR_FUNCTION.finditer(text))
        ends = [*(match.start() for match in matches), len(text)]
        tail = "".join(
            text[match.end() : end] for match, end in zip(matches, ends[1:], strict=True)
        )
        return Listing(text[: ends[0]], {match[1]: match[0] for match in matches}, tail)

    @staticmethod
    def of_ptx(text: str) -> "Listing":
        matches = list(_PTX_FUNCTION.finditer(text))
        ends = [*(match.start() for match in matches), len(text)]
        functions = {m[1]: text[m.start() : end] for m, end in zip(matches, ends[1:], strict=True)}
        return Listing(text[: ends[0]], functions)

    def text(self, names: Iterable[str]) -> str:
        return self.head + "".join(self.functions[name] for name in names) + self.tail

    def retargeted_ptx(self, target: Target) -> "Listing":
        head = re.sub(r"(?m)^\.version .*", f".version {target.ptx.dotted}", self.head)
        return replace(self, head=re.sub(r"(?m)^\.target \w+", f".target {target.sm}", head))

    def untargeted_ir(self) -> "Listing":
        return replace(self, tail=re.sub(r'"target-(?:cpu|features)"="[^"]*"', "", self.tail))


def statements(ptx: str) -> list[str]:
    """The statements of a PTX function's body, on one line each."""
    body = re.sub(r"//.*", "", ptx).partition("{")[2]
    lines = (re.sub(r"^(?:[{} ]|[$\w]+: )+", "", " ".join(s.split())) for s in body.split(";"))
    return [line for line in lines if line]


def instructions(ptx: str) -> list[str]:
    """Statements other than the declarations and spills of unoptimised code."""
    return [line for line in statements(ptx) if not _STACK_TRAFFIC.search(line)]


@lru_cache(maxsize=4096)
def _opcode_regex(opcode: str) -> re.Pattern[str]:
    globs = (
        re.escape(glob).replace(r"\*", ".*").replace(r"\?", ".").replace(r"\ ", " ?")
        for glob in alternatives(opcode)
    )
    return re.compile(rf"(?:@!?%\w+ )?(?:{'|'.join(globs)})(?![\w.:])")


def has_instruction(ptx: str, opcode: str) -> bool:
    """Whether a statement starts with `opcode`, which may hold `*`, `?` and `(a|b)`."""
    return any(map(_opcode_regex(opcode).match, instructions(ptx)))
