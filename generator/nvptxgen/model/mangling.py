"""The small part of Itanium C++ name mangling that the generated CUDA header needs."""

from collections.abc import Sequence

from nvptxgen.model.errors import UserError

_CODES = {
    "void": "v",
    "bool": "b",
    "char": "c",
    "signed char": "a",
    "unsigned char": "h",
    "short": "s",
    "unsigned short": "t",
    "int": "i",
    "unsigned int": "j",
    "long": "l",
    "unsigned long": "m",
    "long long": "x",
    "unsigned long long": "y",
    "float": "f",
    "double": "d",
}


def static_function_symbol(name: str, parameter_types: Sequence[str]) -> str:
    """The symbol of a static function at file scope. Its parameters are spelt as in C++."""
    # The ABI encodes a repeated pointer type as a substitution, which is not implemented here.
    if sum(spelling.endswith("*") for spelling in parameter_types) > 1:
        raise UserError(f"cannot work out the symbol of {name}, which takes two pointers")
    return f"_ZL{len(name)}{name}{''.join(map(_code, parameter_types)) or 'v'}"


def _code(spelling: str) -> str:
    if spelling.endswith("*"):
        return "P" + _code(spelling.removesuffix("*").strip())
    if spelling.startswith("const "):
        return "K" + _code(spelling.removeprefix("const "))
    if spelling not in _CODES:
        raise UserError(f"cannot work out the symbol of a function that takes {spelling}")
    return _CODES[spelling]
