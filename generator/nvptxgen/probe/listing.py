"""A compiler's output, cut into functions so that any subset can go on to the next tool."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from nvptxgen.model.targets import Target

_IR_FUNCTION = re.compile(r"^define [^@\n]*@(\w+)\(.*\n(?:.*\n)*?\}\n", re.MULTILINE)
_IR_COMMENT = re.compile(r"^;.*\n", re.MULTILINE)
_INTRINSIC = re.compile(r"@(llvm\.[\w.]+)\(")
_DECLARATION = re.compile(rf"^(declare [^@\n]*{_INTRINSIC.pattern}.*\n)", re.MULTILINE)
_DEFINITION = re.compile(r"^(?:attributes )?([#!][0-9]+) = (.*)", re.MULTILINE)
_REFERENCE = re.compile(r"[#!][0-9]+\b")
_METADATA_DEPTH = 5
_ANNOTATION = re.compile(r",? ![\w.]+ ![0-9]+| +; preds.*")
_GROUP = re.compile(r"#[0-9]+\b")
_NO_KEYWORD = re.compile(r'[{}]| "[^"]*"(="[^"]*")?')
_PTX_FUNCTION = re.compile(r"^\.visible \.(?:func|entry)\s+(?:\([^)]*\)\s*)?(\w+)\(", re.MULTILINE)
_MLIR = re.compile(r"(?s)llvm\.func @(\w+)\(.*?llvm\.return")


@dataclass(frozen=True)
class Listing:
    head: str
    functions: dict[str, str]
    tail: str = ""
    declarations: dict[str, str] = field(default_factory=dict)
    """Each intrinsic's declaration; a batch declares only those it calls, which is much faster."""

    @staticmethod
    def of_ir(text: str) -> "Listing":
        matches = list(_IR_FUNCTION.finditer(text))
        ends = [*(match.start() for match in matches), len(text)]
        between = (text[match.end() : end] for match, end in zip(matches, ends[1:], strict=True))
        tail = _IR_COMMENT.sub("", "".join(between))
        functions = {match[1]: match[0] for match in matches}
        return Listing.declaring(text[: ends[0]], functions, tail)

    @staticmethod
    def declaring(head: str, functions: dict[str, str], tail: str = "") -> "Listing":
        """An IR listing whose batches declare only the intrinsics that they call.

        LLVM may reject a declaration, which must not fail the functions that do not use it.
        """
        declarations = {name: line for line, name in _DECLARATION.findall(head + tail)}
        head, tail = (_DECLARATION.sub("", part) for part in (head, tail))
        return Listing(head, functions, tail, declarations)

    @staticmethod
    def of_ptx(text: str) -> "Listing":
        matches = list(_PTX_FUNCTION.finditer(text))
        ends = [*(match.start() for match in matches), len(text)]
        functions = {m[1]: text[m.start() : end] for m, end in zip(matches, ends[1:], strict=True)}
        return Listing(text[: ends[0]], functions)

    @staticmethod
    def of_mlir(text: str, whole: str | None) -> "Listing":
        """The functions of some MLIR, or all of the text under the name `whole`."""
        return Listing("", {whole: text} if whole else {m[1]: m[0] for m in _MLIR.finditer(text)})

    def only(self, names: Iterable[str]) -> "Listing":
        return replace(self, functions={name: self.functions[name] for name in names})

    def keeping(self, names: Container[str]) -> "Listing":
        """A listing in which only `names` count as functions, and the others as their callees.

        A function named `NAME_helper` stays with `NAME`. Any other callee moves to the head.
        """
        kept = {name: text for name, text in self.functions.items() if name in names}
        others = []
        for name, text in self.functions.items():
            if name in kept:
                continue
            if (caller := name.removesuffix("_helper")) in kept:
                kept[caller] = text + kept[caller]
            else:
                others.append(text)
        return replace(self, head=self.head + "".join(others), functions=kept)

    def text(self, names: Iterable[str]) -> str:
        text = self.head + "".join(self.functions[name] for name in names) + self.tail
        return text + self._declared_for(text)

    def _declared_for(self, text: str) -> str:
        return "".join(self.declarations_in(text))

    def declarations_in(self, text: str) -> list[str]:
        """The declaration of each intrinsic that some IR calls."""
        called = dict.fromkeys(_INTRINSIC.findall(text) if self.declarations else ())
        return [self.declarations.get(name, "") for name in called]

    def spelt_out(self, name: str) -> str:
        """An IR function and its intrinsics, with attribute groups and metadata nodes expanded."""
        defined = dict(_DEFINITION.findall(self.tail))
        text = self.functions[name] + self._declared_for(self.functions[name])
        for _ in range(_METADATA_DEPTH):
            text = _REFERENCE.sub(lambda match: defined.get(match[0], match[0]), text)
        return text

    def portable(self, name: str) -> str:
        """An IR function and its static variables, as text that can go into any other module.

        Attribute groups are expanded in place, without string attributes such as the target's.
        Metadata is left out.
        """
        variables = re.findall(rf"(?m)^@\w*{name}\w* = .*\n", self.head)
        text = _ANNOTATION.sub("", "".join(variables) + self.functions[name])
        groups = dict(_DEFINITION.findall(self.tail))
        return _GROUP.sub(lambda number: _NO_KEYWORD.sub("", groups[number[0]]).strip(), text)

    @staticmethod
    def for_ptx(target: Target, functions: dict[str, str]) -> "Listing":
        """A listing of PTX functions, with the `.version` and `.target` directives of a target."""
        head = f".version {target.ptx.dotted}\n.target {target.sm}\n.address_size 64\n"
        return Listing(head, functions)


def first_difference(expected: Sequence[str], actual: Sequence[str]) -> tuple[str, str] | None:
    pairs = zip_longest(expected, actual, fillvalue="nothing more")
    return next(((a, b) for a, b in pairs if a != b), None)
