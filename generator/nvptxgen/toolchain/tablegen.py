"""LLVM's own definitions of its intrinsics, read through TableGen."""

import json
import re
import tempfile
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Any

from nvptxgen.files import display_path, encoded, read_text
from nvptxgen.model.errors import Location, ToolAbsent, UserError
from nvptxgen.model.intrinsic import IntrinsicRecord
from nvptxgen.toolchain.cache import cached
from nvptxgen.toolchain.process import run

ROOT, NVVM = "llvm/IR/Intrinsics.td", "llvm/IR/IntrinsicsNVVM.td"
_OTHER_TARGETS = re.compile(r'include "llvm/IR/Intrinsics(?!NVVM)\w+\.td"')
_INCLUDE = re.compile(r'\binclude\s*"([^"]+)"')
_FACTS_FORMAT = 3
_SCALARS = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double", "isVoid": "void"}
_OVERLOADED = {"iAny": "anyint", "fAny": "anyfloat", "vAny": "anyvector", "Any": "any"}
_OVERLOADED |= {"pAny": "anyptr", "iPTRAny": "anyptr"}
# The fields to omit from `resolved_fields`. Each is read into a separate fact, or is computed by
# TableGen from the types.
_NOT_SPELT = frozenset({"LLVMName", "IntrProperties", "DisableDefaultAttributes", "TypeInfo"})
_NOT_SPELT |= {"ClangBuiltinName", "GCCBuiltinName"}

Records = Mapping[str, Any]


def read_intrinsics(
    tblgen: Path, includes: Sequence[Path], nvvm_text: str | None = None
) -> dict[str, IntrinsicRecord]:
    """Reads the NVVM and the target-independent intrinsics.

    Each .td file comes from the first of `includes` that has it. If `nvvm_text` is given, it takes
    the place of the text of IntrinsicsNVVM.td.
    """
    nvvm = _first(includes, NVVM)
    if nvvm_text is None:
        return _read(tblgen, includes, nvvm)
    with tempfile.TemporaryDirectory() as folder:
        stand_in = Path(folder, NVVM)
        stand_in.parent.mkdir(parents=True)
        stand_in.write_bytes(encoded(nvvm_text))
        try:
            return _read(tblgen, [Path(folder), *includes], nvvm)
        except UserError as error:
            raise type(error)(error.cause.replace(str(stand_in), display_path(nvvm))) from None


def _read(tblgen: Path, includes: Sequence[Path], nvvm: Path) -> dict[str, IntrinsicRecord]:
    text = _OTHER_TARGETS.sub("", read_text(_first(includes, ROOT)))

    def dump() -> bytes:
        result = run([tblgen, "--dump-json", *(f"-I{path}" for path in includes), "-"], text, 120)
        if not result.ok:
            raise UserError(f"{tblgen} cannot read {display_path(nvvm)}: {result.complaint}")
        return json.dumps(_all_facts(result.output, nvvm)).encode()

    status = tblgen.stat()
    program = (str(tblgen.resolve()), status.st_size, status.st_mtime_ns)
    key = (_FACTS_FORMAT, program, text, _included(text, includes, {}))
    found, file = json.loads(cached(key, ".json", dump)), display_path(nvvm)
    return {facts["name"]: _intrinsic(facts, file) for facts in found}


def _included(text: str, includes: Sequence[Path], found: dict[str, str]) -> dict[str, str]:
    """The text of each file that `text` includes, at any depth. TableGen reports a missing one."""
    for name in _INCLUDE.findall(text):
        path = next((folder / name for folder in includes if (folder / name).is_file()), None)
        if path and name not in found:
            found[name] = read_text(path)
            _included(found[name], includes, found)
    return found


def _first(includes: Sequence[Path], name: str) -> Path:
    for folder in includes:
        if (folder / name).is_file():
            return folder / name
    raise ToolAbsent(f"no {name} was found in {display_path(includes[0])}")


def _intrinsic(facts: Records, file: str) -> IntrinsicRecord:
    return IntrinsicRecord(
        name=facts["name"],
        enum=facts["enum"],
        results=tuple(facts["results"]),
        params=tuple(facts["params"]),
        constants=frozenset(facts["constants"]),
        ranges={index: range(low, high) for index, low, high in facts["ranges"]},
        properties=frozenset(facts["properties"]),
        builtin=facts["builtin"],
        source=Location(file, facts["line"]),
        operand_properties=frozenset(facts["operand_properties"]),
        default_properties=frozenset(facts["default_properties"]),
        resolved_fields=facts["resolved_fields"],
    )


def _all_facts(dump: str, nvvm: Path) -> list[Records]:
    """For each intrinsic, the few facts of TableGen's large dump that are worth caching."""
    key, found = "the records", []
    try:
        records = json.loads(dump)
        properties = records["!instanceof"]["IntrinsicProperty"]
        defaults = [name for name in properties if records[name].get("IsDefault")]
        for key in records["!instanceof"]["Intrinsic"]:
            found.append(_facts(records, key, defaults))
    except (ValueError, LookupError, TypeError) as error:
        cause = f"it has no field {error}" if isinstance(error, KeyError) else error
        raise UserError(
            f"nvptxgen cannot read TableGen's record of {key}, since {cause}; "
            f"the intrinsics of {display_path(nvvm.parent)} may be in a newer form than it knows"
        ) from None
    return found


def _facts(records: Records, key: str, defaults: Sequence[str]) -> Records:
    record, enum = records[key], key.removeprefix("int_")
    properties = [records[item["def"]] for item in record["IntrProperties"]]
    return {
        "name": record["LLVMName"] or f"llvm.{enum.replace('_', '.')}",
        "enum": enum,
        "results": _types(records, record["RetTypes"]),
        "params": _types(records, record["ParamTypes"]),
        "constants": [p["ArgNo"] - 1 for p in properties if _is(p, "ImmArg")],
        "ranges": [(p["ArgNo"] - 1, p["Lower"], p["Upper"]) for p in properties if _is(p, "Range")],
        "properties": [p["!name"] for p in properties if not p["!anonymous"]],
        "operand_properties": [_anonymous(records, p) for p in properties if p["!anonymous"]],
        "default_properties": [] if record.get("DisableDefaultAttributes", True) else defaults,
        "resolved_fields": _fields(records, record, but=_NOT_SPELT),
        "builtin": record.get("ClangBuiltinName") or record.get("GCCBuiltinName"),
        "line": int(record.get("!locs", [":1"])[-1].rpartition(":")[2]),
    }


def _anonymous(records: Records, record: Records) -> str:
    """Spells an anonymous record by its class and fields, since any edit can renumber its name."""
    return f"{record['!superclasses'][-1]}<{_fields(records, record)}>"


def _fields(records: Records, record: Records, but: Container[str] = ()) -> str:
    names = (name for name in record if name[0] != "!" and name not in but)
    return ", ".join(f"{name}={_value(records, record[name])}" for name in names)


def _value(records: Records, value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_value(records, item) for item in value)}]"
    if not isinstance(value, dict):
        return repr(value)
    if value["kind"] == "def" and (record := records[value["def"]])["!anonymous"]:
        return _anonymous(records, record)
    return str(value["printable"])


def _is(record: Records, kind: str) -> bool:
    return kind in record["!superclasses"]


def _types(records: Records, items: Sequence[Records]) -> list[str]:
    types = (_type(records, item["def"]) for item in items)
    return [each for each in types if each != "void"]


def _type(records: Records, name: str) -> str:
    record = records[name]
    if record["!superclasses"][-1] == "LLVMMatchType":
        return f"#{record['Number' if 'Number' in record else 'OverloadIndex']}"
    # Up to LLVM 22, a type that is derived from another is a kind of LLVMMatchType.
    if _is(record, "LLVMMatchType") or _is(record, "LLVMDependentType"):
        return "derived"
    if (machine_type := record["VT"]["def"]) == "iPTR":
        space = record["AddrSpace"] if "AddrSpace" in record else [*record["Sig"], 0][1]
        return f"ptr addrspace({space})" if space else "ptr"
    if vector := re.fullmatch(r"v([0-9]+)(\w+)", machine_type):
        return f"<{vector[1]} x {_SCALARS.get(vector[2], vector[2])}>"
    return str(_OVERLOADED.get(machine_type) or _SCALARS.get(machine_type, machine_type))
