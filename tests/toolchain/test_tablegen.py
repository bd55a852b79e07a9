"""The reader of intrinsics takes each form of Intrinsics.td that it knows, and fails on another."""

import re
from pathlib import Path

import pytest

from nvptxgen.model.errors import ToolAbsent, UserError
from nvptxgen.toolchain.tablegen import NVVM, ROOT, read_intrinsics
from support import llvm_file, write

INTRINSICS = """def int_nvvm_same : DefaultAttrsIntrinsic<[llvm_anyint_ty], [LLVMMatchType<0>]>;
def int_nvvm_wider : Intrinsic<[llvm_anyint_ty], [LLVMExtendedType<0>]>;"""


def read(edit=str, intrinsics=INTRINSICS):
    installed = llvm_file(22, f"include/{ROOT}")
    write(ROOT, edit(installed.read_text()))
    write(NVVM, intrinsics)
    return read_intrinsics(llvm_file(22, "bin/llvm-tblgen"), [Path(), installed.parents[2]])


def as_after_22(text):
    """A derived type is no longer a kind of LLVMMatchType, and `Number` has another name."""
    text = re.sub(r"(class \w+(?:<[^>]*>)?\s*: )LLVMMatchType<", r"\1LLVMDependentType<", text)
    text = text.replace("<LLVMMatchType>", "<LLVMDependentType>")
    text = text.replace("class LLVMMatchType<", "class LLVMDependentType<")
    same = "class LLVMMatchType<int num> : LLVMDependentType<num>;\nclass LLVMExtendedType<"
    return re.sub(r"\bNumber\b", "OverloadIndex", text.replace("class LLVMExtendedType<", same))


@pytest.mark.parametrize("edit", [str, as_after_22])
def test_matched_types_and_default_properties(edit):
    found = read(edit)
    same, wider = found["llvm.nvvm.same"], found["llvm.nvvm.wider"]
    assert (same.type, wider.type) == ("anyint (#0)", "anyint (derived)")
    assert "IntrNoSync" in same.default_properties and not wider.default_properties


def test_a_record_in_an_unknown_form_is_not_an_absent_tool():
    with pytest.raises(UserError, match=r"record of int_\w+, since it has no field") as failure:
        read(lambda text: re.sub(r"\bNumber\b", "Ordinal", text))
    assert not isinstance(failure.value, ToolAbsent)
    with pytest.raises(UserError, match="NoSuchClass") as failure:
        read(intrinsics="def int_nvvm_x : NoSuchClass;")
    assert not isinstance(failure.value, ToolAbsent)
    with pytest.raises(ToolAbsent):
        read_intrinsics(llvm_file(22, "bin/llvm-tblgen"), [Path("empty")])
