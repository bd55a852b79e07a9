"""What a command does not read, examine or apply is named, and fails it unless it is excused."""

import re

import pytest

from nvptxgen.model.errors import ToolAbsent, UserError
from nvptxgen.toolchain.tools import Tools
from support import nvptxgen, overlay, tools

SOUND = "__nvvm_redux_sync_add"
PROPERTIES = "{match: __nvvm_prmt, intrinsic-properties: {add: IntrConvergent}}"
ADDED = "builtins: [{builtin: __hi, returns: s16, args: [s16, s16], intrinsic: llvm.nvvm.mulhi.s}]"


@pytest.mark.quick
@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("emit ld-st-addrspace --aa", "--aa"),
        ("emit ld-st-addrspace --ptx 60", "--ptx"),
        ("emit wmma --gpu-arch 120f --aa", "--aa"),
        ("check --cuda-path sdk", "--cuda-path"),
        ("fix --force", "--force"),
        ("fix --kind header-missing", "--kind"),
        ("fix --drop __nvvm_fns --breaking", "--breaking"),
        ("run --on gpu --build b --format json", "--format"),
    ],
)
def test_an_option_with_no_effect_is_refused(command, option):
    done = nvptxgen(*command.split())
    assert done.status == 2 and re.search(f"error: (argument )?{option}[ :]", done.err), done.err


@pytest.mark.quick
@pytest.mark.parametrize(
    "command",
    [
        "audit --headers --ptxas p",
        "fix --ptxas p",
        "import t.def -o f.yaml --timeout 9",
        "plugin -o p.so --ptxas p",
        "run --clang c",
        "rebase --ptxas p",
        "rebase --timeout 9",
        "diff llvm:22 llvm:22 --ptxas p",
    ],
)
def test_a_tool_that_a_command_does_not_use_is_named_and_changes_nothing(command):
    *words, option, value = command.split()
    done = nvptxgen(*words, option, value)
    assert f"nvptxgen: {option} has no effect" in done.err
    assert done.status == nvptxgen(*words).status


@pytest.mark.quick
def test_list_does_not_answer_for_a_target_that_the_release_does_not_know():
    done = nvptxgen("list", "--llvm=14", "--sm=90")
    assert (done.status, done.out) == (1, "") and "failed to check: sm_90" in done.err
    assert nvptxgen("list", SOUND, "--sm=70").status == 0


@pytest.mark.quick
def test_generate_names_what_only_sync_can_apply():
    done = nvptxgen("generate", "--llvm=9", "--overlay", overlay(f"override: [{PROPERTIES}]"))
    assert done.status == 0 and "IntrinsicsNVVM.td" in done.err
    assert done.out.endswith("; not applied: the 'intrinsic-properties' of __nvvm_prmt\n")


@pytest.mark.xdist_group("plugin")
def test_plugin_fails_on_what_no_plugin_can_apply(clang):
    rules = "[{match: __nvvm_prmt, intrinsic-properties: {add: IntrCold}}]"
    mine = overlay(f"{ADDED}\ntargets: {{ptx: 9.9}}\noverride: {rules}")
    done = nvptxgen("plugin", "--clang", clang, "--overlay", mine, "-o", "p.so")
    assert done.status == 1 and "'targets'" in done.err and "cannot add IntrCold" in done.err
    failed = done.out.partition("failed to apply: ")[2].strip().split(", ")
    assert sorted(failed) == ["ptx99", "the change to __nvvm_prmt"]
    assert nvptxgen("plugin", "--clang", clang, "--overlay", mine, "--declarations=d.h").status == 0


def check(*arguments):
    return nvptxgen("check", "--llvm-bin", tools().llvm_bin, *arguments)


def test_a_suite_or_a_pattern_that_examines_nothing_fails_beside_one_that_does():
    done = check("__nvvm_prmt", "--suite=clang", "--suite=header")
    assert done.status == 1 and done.out.endswith("; failed to check: the suite header\n")
    done = check("__nvvm_(prmt|memset)", "--suite=meaning")
    assert done.status == 1 and done.out.endswith("; failed to check: __nvvm_memset\n")


@pytest.mark.parametrize(("error", "status"), [(ToolAbsent, 0), (UserError, 1)])
def test_absent_definitions_are_excused_and_unreadable_ones_are_not(monkeypatch, error, status):
    def intrinsics(_):
        raise error("no records")

    monkeypatch.setattr(Tools, "intrinsics", property(intrinsics))
    done = check("llvm.nvvm.elect.sync", "--suite=llvm")
    words = "failed to check" if status else "not checked"
    assert done.status == status and f"; {words}: definition of " in done.out


def test_audit_says_why_an_entry_that_only_mlir_has_was_not_examined(clang):
    done = nvptxgen("audit", "__nvvm_bar_arrive", "--clang", clang)
    assert done.status == 1 and "has no intrinsic; --mlir audits its operation" in done.out
