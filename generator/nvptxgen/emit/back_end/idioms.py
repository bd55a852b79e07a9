"""The TableGen classes, types and predicates that a tree uses, so generated text can match."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from nvptxgen.model.cxx_text import without_comments

_LAST_WITH_CUDA_FEATURES = 21
"""The last release whose lit features name ptxas by CUDA version, and not by supported targets."""
_PREDICATE = re.compile(r'\bdef\s+(\w+)\s*:\s*Predicate<\s*((?:"[^"]*"\s*)+)>')
_POINTER_TYPE = re.compile(r"\bdef\s+(llvm_\w+_ty)\s*:\s*LLVMQualPointerType<([0-9]+)>")
_LISTS_OF_PREDICATES = re.compile(r"(?:Requires<|Predicates\s*=\s*)\[([^\]]*)\]")


@dataclass(frozen=True)
class Idioms:
    """A tree's TableGen vocabulary.

    The defaults work in every release that supports `new-intrinsic`.
    """

    has_nvvm_builtin: bool = True
    """Whether the class NVVMBuiltin derives a builtin's name from its intrinsic's."""
    pure_class: str | None = None
    """A class of intrinsic that implies IntrNoMem and IntrSpeculatable."""
    pointer_types: Mapping[int, str] = field(default_factory=dict)
    """The names of pointer types, by address space."""
    has_basic_instruction: bool = True
    """Whether the tree has BasicNVPTXInst, which appends the operands to the assembly string."""
    from_sm: str | None = "hasSM<{}>"
    """The predicate for an SM and all later ones, as a format string that takes the number."""
    from_ptx: str | None = "hasPTX<{}>"
    one_sm: str | None = None
    """The format of the predicate for exactly one `a` target, such as `SM90a`, if there is one."""
    predicates: Mapping[str, str] = field(default_factory=dict)
    """The names of the tree's predicates, keyed by their C++ condition with spaces removed."""
    taken: frozenset[str] = frozenset()
    """The names of all the tree's predicates."""
    lit_knows_targets: bool = True
    """Whether lit has features such as `ptxas-sm_90` and `ptxas-isa-8.1`."""

    @staticmethod
    def of_release(release: int) -> "Idioms":
        return Idioms(lit_knows_targets=release > _LAST_WITH_CUDA_FEATURES)

    @staticmethod
    def of_tree(release: int, records: str, shared: str, instructions: str, lit: str) -> "Idioms":
        """Read the idioms from the texts of a tree's files.

        Pass an empty string for a file that the tree lacks.

        `shared` is NVPTXInstrInfo.td. Only its predicates are reused, because they alone are sure
        to be defined before any place in NVPTXIntrinsics.td.
        """
        records, shared, instructions = (
            without_comments(text, keep_strings=True) for text in (records, shared, instructions)
        )
        back_end = shared + instructions
        listed = " ".join(_LISTS_OF_PREDICATES.findall(back_end))
        pure = re.search(r"\bclass\s+(NVVMPureIntrinsic)\b", records)
        conditions = {name: "".join(text.split()) for name, text in _PREDICATE.findall(shared)}
        by_release = Idioms.of_release(release).lit_knows_targets
        return Idioms(
            has_nvvm_builtin=bool(re.search(r"\bclass\s+NVVMBuiltin\b", records)),
            pure_class=pure[1] if pure else None,
            pointer_types={int(space): name for name, space in _POINTER_TYPE.findall(records)},
            has_basic_instruction="BasicNVPTXInst" in back_end,
            from_sm=_version_predicate("SM", back_end, listed),
            from_ptx=_version_predicate("PTX", back_end, listed),
            one_sm="SM{}" if re.search(r"\bSM[0-9]+a\b", listed) else None,
            predicates={text.replace('"', ""): name for name, text in conditions.items()},
            taken=frozenset(re.findall(r"\bdef\s+(has\w+)", back_end)),
            lit_knows_targets="ptxas-isa" in lit if "ptxas" in lit else by_release,
        )


def _version_predicate(kind: str, back_end: str, listed: str) -> str | None:
    """Whichever of `hasSM<90>` and `SM90` the tree's lists of predicates use more."""
    bare = len(re.findall(rf"\b{kind}[0-9]+\b", listed))
    if bare > listed.count(f"has{kind}<"):
        return f"{kind}{{}}"
    return f"has{kind}<{{}}>" if re.search(rf"\bhas{kind}<", back_end) else None
