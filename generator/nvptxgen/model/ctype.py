"""C types as clang's builtin tables encode them, and their spellings in C++, TableGen and IR."""

import re
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from nvptxgen.model.errors import UserError, unknown


class _Scalar(NamedTuple):
    c: str
    ir: str
    tablegen: str = ""
    headerless: str = ""


# The keys are the codes of clang's type strings, which Builtins.def documents.
_SCALARS = {
    "v": _Scalar("void", "void"),
    "b": _Scalar("bool", "i1"),
    "c": _Scalar("char", "i8"),
    "Sc": _Scalar("signed char", "i8"),
    "Uc": _Scalar("unsigned char", "i8"),
    "s": _Scalar("short", "i16"),
    "Us": _Scalar("unsigned short", "i16"),
    "i": _Scalar("int", "i32"),
    "Ui": _Scalar("unsigned int", "i32"),
    "Li": _Scalar("long", "i64", "long int"),
    "ULi": _Scalar("unsigned long", "i64", "unsigned long int"),
    "LLi": _Scalar("long long", "i64", "long long int"),
    "ULLi": _Scalar("unsigned long long", "i64", "unsigned long long int"),
    "LLLi": _Scalar("__int128_t", "i128"),
    "ULLLi": _Scalar("__uint128_t", "i128", "unsigned __int128_t"),
    "Bi": _Scalar("int8_t", "i8", headerless="signed char"),
    "UBi": _Scalar("uint8_t", "i8", headerless="unsigned char"),
    "Ti": _Scalar("int16_t", "i16", headerless="short"),
    "UTi": _Scalar("uint16_t", "i16", headerless="unsigned short"),
    "Zi": _Scalar("int32_t", "i32", headerless="int"),
    "UZi": _Scalar("uint32_t", "i32", headerless="unsigned int"),
    "Wi": _Scalar("int64_t", "i64", headerless="__INT64_TYPE__"),
    "UWi": _Scalar("uint64_t", "i64", headerless="__UINT64_TYPE__"),
    "z": _Scalar("size_t", "i64", headerless="__SIZE_TYPE__"),
    "Y": _Scalar("ptrdiff_t", "i64", headerless="__PTRDIFF_TYPE__"),
    "h": _Scalar("__fp16", "half"),
    "x": _Scalar("_Float16", "half"),
    "y": _Scalar("__bf16", "bfloat"),
    "f": _Scalar("float", "float"),
    "d": _Scalar("double", "double"),
}
_TYPE = re.compile(
    r"(?:([VE])([1-9][0-9]{0,3}))?([ISULZWBT]*[a-zY])((?:[CDR]|\*(?:0|[1-9][0-9]{0,7})?)*)"
)
_QUALIFIERS = {"C": "const", "D": "volatile", "R": "restrict"}
_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires return
    short signed sizeof static static_assert static_cast struct switch template this thread_local
    throw true try typedef typeid typename union unsigned using virtual void volatile wchar_t while
    xor xor_eq
"""
CXX_KEYWORDS = frozenset(_KEYWORDS.split())


@cache
def _canonical(code: str) -> str:
    """One spelling for the many that clang reads alike: `ZUi` and `UZi`, `ZUs` and `Us`."""
    prefixes, letter = code[:-1], code[-1]
    sign = ""
    if "U" in prefixes:
        sign = "U"
    elif "S" in prefixes and letter == "c":  # Only char differs from its signed form.
        sign = "S"
    width = "".join(p for p in prefixes if p in "LWBT" or (p == "Z" and letter == "i"))
    return sign + width + letter


@dataclass(frozen=True, slots=True)
class CType:
    code: str
    """The scalar's letters, exactly as the table has them."""
    lanes: int = 0
    ext_vector: bool = False
    suffixes: tuple[str, ...] = ()
    """From the inside out: `C`, `D`, `R`, and `*` with an optional address space."""

    @staticmethod
    def named(c: str) -> "CType":
        for code, scalar in _SCALARS.items():
            if c in (scalar.c, scalar.tablegen):
                return CType(code)
        raise unknown("C type", c, (scalar.c for scalar in _SCALARS.values()))

    @property
    def _scalar(self) -> _Scalar:
        return _SCALARS[_canonical(self.code)]

    @property
    def is_constant(self) -> bool:
        return "I" in self.code

    @property
    def is_pointer(self) -> bool:
        return "*" in "".join(self.suffixes)

    @property
    def is_void(self) -> bool:
        return self.code == "v" and not self.is_pointer

    @property
    def is_bool(self) -> bool:
        return self.ir() == "i1"

    @property
    def is_integer(self) -> bool:
        return self.ir().startswith("i")

    @property
    def is_signed(self) -> bool:
        return self.is_integer and not self.is_bool and not re.search("[Uz]", self.code)

    @property
    def element_count(self) -> int:
        """The number of elements in a vector, or 1 for a scalar."""
        if self.lanes:
            return self.lanes
        return 1

    @property
    def size(self) -> int:
        """The size in bytes, on a 64-bit host."""
        return 8 if self.is_pointer else _scalar_size(self.code) * self.element_count

    @property
    def register_count(self) -> int:
        """The number of PTX registers. Elements narrower than 32 bits are packed into one."""
        is_split = self.lanes and not self.is_pointer and _scalar_size(self.code) >= 4
        return self.lanes if is_split else 1

    def wrapped(self, value: int) -> int:
        """What an integer becomes when it is converted to this type."""
        if self.is_bool:
            return int(bool(value))
        count: int = 256**self.size
        lowest = -(count // 2) if self.is_signed else 0
        return (value - lowest) % count + lowest

    @property
    def pointee(self) -> "CType":
        stars = [index for index, suffix in enumerate(self.suffixes) if "*" in suffix]
        end = stars[-2] + 1 if len(stars) > 1 else 0
        return replace(self, suffixes=self.suffixes[:end])

    @property
    def is_half(self) -> bool:
        return self.code == "h"

    @property
    def address_space(self) -> int:
        pointers = [suffix for suffix in self.suffixes if suffix.startswith("*")]
        return int(pointers[-1][1:] or 0) if pointers else 0

    @property
    def element(self) -> "CType":
        """The scalar or vector under all pointers and qualifiers."""
        return CType(_canonical(self.code), self.lanes, self.ext_vector)

    def constant(self) -> "CType":
        return self if self.is_constant else replace(self, code="I" + self.code)

    def suffixed(self, *suffixes: str) -> "CType":
        return CType(self.code, self.lanes, self.ext_vector, self.suffixes + suffixes)

    def in_space(self, space: int) -> "CType":
        """This pointer type in another address space, or the type unchanged if it is no pointer."""
        pointer = f"*{space or ''}"
        return replace(self, suffixes=tuple(pointer if "*" in s else s for s in self.suffixes))

    @property
    def encoded(self) -> str:
        vector = f"{'E' if self.ext_vector else 'V'}{self.lanes}" if self.lanes else ""
        return vector + self.code + "".join(self.suffixes)

    @property
    def tablegen(self) -> str:
        words = [self._scalar.tablegen or self._scalar.c]
        for suffix in self.suffixes:
            space = f"address_space<{suffix[1:]}> " if suffix[1:] else ""
            words.append(_QUALIFIERS.get(suffix) or f"{space}*")
        text = " ".join(words)
        if self.lanes:  # TableGen wants a pointer to a vector written inside the brackets.
            text = f"{'_ExtVector' if self.ext_vector else '_Vector'}<{self.lanes}, {text}>"
        return f"_Constant {text}" if self.is_constant else text

    @property
    def vector_name(self) -> str:
        scalar = self._scalar.c.lstrip("_").replace("unsigned ", "u").replace("signed ", "s")
        return f"{scalar.replace(' ', '')}_{'x' if self.ext_vector else 'v'}{self.lanes}"

    @property
    def typedef(self) -> str:
        """The declaration of `vector_name`."""
        scalar = CType(self.code).cxx()
        attribute = f"ext_vector_type({self.lanes})"
        if not self.ext_vector:
            attribute = f"vector_size({self.lanes} * sizeof({scalar}))"
        return f"typedef {scalar} {self.vector_name} __attribute__(({attribute}));"

    def cxx(self, name: str = "", *, headerless: bool = True) -> str:
        """A declaration of `name`. `headerless` avoids the names of <stdint.h>."""
        text = (headerless and self._scalar.headerless) or self._scalar.c
        text = self.vector_name if self.lanes else text
        for suffix in self.suffixes:
            word = _QUALIFIERS.get(suffix, "").replace("restrict", "__restrict")
            if suffix[1:]:
                word = f"__attribute__((address_space({suffix[1:]})))"
            if word:
                text = f"{text} {word}" if "*" in text else f"{word} {text}"
            if suffix.startswith("*"):
                text += " *"
        return f"{text}{name}" if text.endswith("*") else f"{text} {name}".rstrip()

    def ir(self, *, typed_pointers: bool = False) -> str:
        text = f"<{self.lanes} x {self._scalar.ir}>" if self.lanes else self._scalar.ir
        for suffix in self.suffixes:
            if suffix.startswith("*"):
                space = f" addrspace({suffix[1:]})" if int(suffix[1:] or 0) else ""
                pointee = "i8" if text in ("void", "i1") else text
                text = f"{pointee}{space}*" if typed_pointers else f"ptr{space}"
        return text

    def mangled(self, *, typed_pointers: bool = False) -> str:
        """The type as the name of an overloaded intrinsic spells it: `v2f16`, `p0`, `p3i32`."""
        floats = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64", "void": "i8"}
        text = floats.get(self._scalar.ir, self._scalar.ir)
        if self.lanes:
            text = f"v{self.lanes}{text}"
        if not self.is_pointer:
            return text
        pointee = text if typed_pointers else ""
        return f"p{self.address_space}{pointee}"


@cache
def _scalar_size(code: str) -> int:
    scalar = CType(code)
    if scalar.is_void:
        return 0
    bits = int(re.sub(r"\D", "", scalar.mangled()))
    return (bits + 7) // 8


@dataclass(frozen=True, slots=True)
class Prototype:
    returns: CType
    params: tuple[CType, ...]
    variadic: bool = False

    @staticmethod
    def parse(encoded: str) -> "Prototype":
        body = encoded.removesuffix(".")
        types: list[CType] = []
        position = 0
        while position < len(body) or not types:
            match = _TYPE.match(body, position)
            if not match or _canonical(match[3]) not in _SCALARS:
                raise UserError(f"cannot read the type string {encoded!r} from {body[position:]!r}")
            suffixes = tuple(re.findall(r"\*[0-9]*|.", match[4]))
            types.append(CType(match[3], int(match[2] or 0), match[1] == "E", suffixes))
            position = match.end()
        return Prototype(types[0], tuple(types[1:]), body != encoded)

    @property
    def types(self) -> tuple[CType, ...]:
        return (self.returns, *self.params)

    @property
    def encoded(self) -> str:
        types = "".join(t.encoded for t in self.types)
        return f"{types}." if self.variadic else types

    @property
    def tablegen(self) -> str:
        params = self._parameter_list([t.tablegen for t in self.params])
        return f"{self.returns.tablegen}({params})"

    def cxx(self, name: str = "", *, headerless: bool = True) -> str:
        params = self._parameter_list([t.cxx(headerless=headerless) for t in self.params])
        return self.returns.cxx(f"{name}({params})", headerless=headerless)

    def _parameter_list(self, types: list[str]) -> str:
        return ", ".join([*types, "..."] if self.variadic else types)
