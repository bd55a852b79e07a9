"""Restricts the characters in the values that are copied into generated files."""

import re

from nvptxgen.model.errors import Location, UserError

# These values are pasted into C++, TableGen and lit files, so each may hold only listed characters.
_ALPHABETS = {
    "intrinsic": re.compile(r"llvm(\.[A-Za-z0-9_]+)+"),
    "enum": re.compile(r"[A-Za-z][A-Za-z0-9_]*"),
    "ir": re.compile(r"[A-Za-z0-9_.,*$%@!=()<>\" -]+"),
    "ptx": re.compile(r"[A-Za-z0-9_.,*?%$:|(){}\[\] +!-]+"),
    "mlir": re.compile(r"(?!.*[A-Z] *:)[\w.,:$#!@=()<>\[\]\" -]+", re.ASCII),
    "mlir-module": re.compile(r"(?s)(?!.*[A-Z] *:)[\w.,:%#!@=+(){}<>\[\]\" \n-]+", re.ASCII),
    "mlir-error": re.compile(r"(?!.*[A-Z] *:)[\w.,#=()<>'\" -]+", re.ASCII),
    "features": re.compile(r"[A-Za-z0-9_.,|()+-]+"),
}


def in_alphabet(key: str, value: str, at: Location) -> str:
    if not _ALPHABETS[key].fullmatch(value):
        raise UserError(
            f"{value!r} is not a valid {key!r}: it must be {_ALPHABETS[key].pattern}", at
        )
    return str(value)
