"""An opcode as a structure, with the ISA's defaults and equivalent spellings stated once."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate

from nvptxgen.ptx.errors import PtxError

ORDERS = ("weak", "relaxed", "acquire", "release", "acq_rel", "sc")
SCOPES = ("cta", "cluster", "gpu", "sys")
"""From the narrowest to the widest."""
SPACES = ("global", "shared", "shared::cta", "shared::cluster", "local", "const", "param")

# A word may have parts, as `L2::evict_last` does, and may end in a ratio, as `sp::2:4` does.
_OPCODE = re.compile(r"[a-z]\w*(\.\w+(::\w+)*(:[0-9]+)?)*", re.ASCII)
_TYPE = re.compile(r"pred|(?:[subf]|bf|tf)[0-9]+(?:x[0-9]+(?:_p[0-9]+)?)?|u?e[0-9]m[0-9](?:x[24])?")
_SYNONYMS = {"shared::cta": "shared", "param::func": "param", "param::entry": "param"}
# The order of modifiers does not matter, except for these: the first layout is matrix A's, and the
# first state space is the destination's.
_POSITIONAL = frozenset(["row", "col", *SPACES])
# For each opcode prefix, the modifiers that apply by default. The first matching prefix is used.
_DEFAULTS = {
    "atom": ("relaxed", "gpu"),
    "red.async": (),
    "red": ("relaxed", "gpu"),
    "fence.proxy": (),
    "fence": ("acq_rel",),
    "ld": ("weak",),
    "st": ("weak",),
    "wmma.mma": ("rn",),
    "multimem.ld_reduce": ("weak",),
    "multimem.st.async": (),
    "multimem.st": ("weak",),
    "multimem.red.async": (),
    "multimem.red": ("relaxed", "sys"),
    "bar.warp": (),
    "bar": ("cta",),
    "barrier.cluster.arrive": ("release",),
    "barrier.cluster.wait": ("acquire",),
    "barrier": ("cta",),
    "mbarrier.arrive": ("release", "cta"),
    "mbarrier.arrive_drop": ("release", "cta"),
    "mbarrier.test_wait": ("acquire", "cta"),
    "mbarrier.try_wait": ("acquire", "cta"),
    "mbarrier.expect_tx": ("relaxed", "cta"),
    "mbarrier.complete_tx": ("relaxed", "cta"),
}
_COPIES = ("mov", "selp", "ld", "ldu", "st")
# In two's complement, these mnemonics give the same bits for signed and unsigned types. Where
# modifiers are listed, that holds only for the forms with one of them.
_SIGNLESS = {"add": (), "sub": (), "mul": ("lo",), "mad": ("lo",), "setp": ("eq", "ne")}
_SIGNLESS |= dict.fromkeys(("atom", "red", "redux"), ("add",))
_OPCODES: dict[tuple[str, ...], "Opcode"] = {}


@cache
def type_bits(name: str) -> int:
    """The width of a register that holds a type."""
    if name == "pred":
        return 1
    element, _, count = name.partition("_")[0].partition("x")
    if narrow := re.fullmatch(r"u?e([0-9])m([0-9])", element):
        bits = 4 if int(narrow[1]) + int(narrow[2]) < 4 else 8
    else:
        bits = int(element.lstrip("subft"))
    return bits * int(count or 1)


def is_integer_type(name: str) -> bool:
    return name[0] in "sub" and name[1:].isdecimal()


@dataclass(frozen=True, eq=False)
class Opcode:
    """`atom.cta.add.u32` has the mnemonic `atom`, two modifiers and one type.

    `of` and `parse` give one object for each spelling, so opcodes are compared by identity.
    """

    words: tuple[str, ...]
    """The dot-separated words as written; compare `canonical` forms to test equivalence."""

    @staticmethod
    def of(*words: str) -> "Opcode":
        # Unlike a cache, setdefault gives the same object to two threads that ask at once.
        return _OPCODES.get(words) or _OPCODES.setdefault(words, Opcode(words))

    @staticmethod
    @cache
    def parse(text: str) -> "Opcode":
        if not _OPCODE.fullmatch(text):
            raise PtxError(f"{text[:60]!r} is not an opcode")
        return Opcode.of(*text.split("."))

    def __str__(self) -> str:
        return ".".join(self.words)

    @cached_property
    def mnemonic(self) -> str:
        return self.words[0]

    @cached_property
    def modifiers(self) -> tuple[str, ...]:
        return tuple(word for word in self.words[1:] if not _TYPE.fullmatch(word))

    @cached_property
    def types(self) -> tuple[str, ...]:
        return tuple(word for word in self.words[1:] if _TYPE.fullmatch(word))

    @cached_property
    def bits(self) -> int:
        """The width of the opcode's last type, which is the type of its sources, or 0 if none."""
        return type_bits(self.types[-1]) if self.types else 0

    @cached_property
    def vector(self) -> int:
        """The length of its vector: 4 for `.v4`, and 1 if it has none."""
        return next((int(word[1]) for word in self.modifiers if word in ("v2", "v4", "v8")), 1)

    @cached_property
    def spaces(self) -> tuple[str, ...]:
        return tuple(word for word in self.canonical.modifiers if word in SPACES)

    @cached_property
    def defaults(self) -> tuple[str, ...]:
        """The modifiers that apply by default, and so may be omitted."""
        return next((words for start, words in _DEFAULTS.items() if self.starts_with(start)), ())

    @property
    def order(self) -> str | None:
        return next((word for word in (*self.modifiers, *self.defaults) if word in ORDERS), None)

    @property
    def scope(self) -> str | None:
        return next((word for word in (*self.modifiers, *self.defaults) if word in SCOPES), None)

    def starts_with(self, *starts: str) -> bool:
        """`cp.async.bulk` starts with `cp.async`, and not with `cp.as`."""
        return not self._starts.isdisjoint(starts)

    @cached_property
    def _starts(self) -> frozenset[str]:
        return frozenset(accumulate(self.words, lambda start, word: f"{start}.{word}"))

    def without(self, *words: str) -> "Opcode":
        return Opcode.parse(".".join(word for word in self.words if word not in words))

    @property
    def is_copy(self) -> bool:
        """Whether the opcode only moves bits, and computes nothing from them."""
        return self.mnemonic in _COPIES

    def ignores_kind_of(self, type_: str) -> bool:
        """Whether only the type's width matters to this opcode, so that `.u32` equals `.b32`."""
        if self.is_copy:
            # A signed load may extend its value into a wider register.
            extends = self.mnemonic in ("ld", "ldu") and type_[0] == "s" and type_ != "s64"
            return type_ != "pred" and not extends
        if self.starts_with("multimem.st"):
            return True
        forms = _SIGNLESS.get(self.mnemonic)
        if forms is None or not is_integer_type(type_) or "sat" in self.modifiers:
            return False
        return not forms or any(form in self.modifiers for form in forms)

    @cached_property
    def canonical(self) -> "Opcode":
        """The one spelling that all equivalent opcodes share.

        The canonical form is only for comparisons, and ptxas may reject it.
        """
        mnemonic = self.mnemonic
        modifiers = [_SYNONYMS.get(w, w) for w in self.modifiers if w not in self.defaults]
        if mnemonic == "bar" and "warp" not in modifiers:
            mnemonic, modifiers = "barrier", [*modifiers, "aligned"]
        free = sorted(word for word in modifiers if word not in _POSITIONAL)
        positional = [word for word in modifiers if word in _POSITIONAL]
        types = [f"b{type_bits(t)}" if self.ignores_kind_of(t) else t for t in self.types]
        return Opcode.parse(".".join([mnemonic, *free, *positional, *types]))

    @cached_property
    def access(self) -> "Opcode":
        """The canonical form, with a load's or store's vector and type replaced by its total bits.

        For example, `ld.v2.f32` becomes `ld.b64`. An access with a scope is atomic only for each
        element, so it keeps its vector.
        """
        if self.mnemonic not in ("ld", "ldu", "st") or len(self.types) != 1 or self.scope:
            return self.canonical
        bare = self.canonical.without(f"v{self.vector}", *self.canonical.types)
        return Opcode.parse(f"{bare}.b{self.bits * self.vector}")
