"""nvptxgen deletes or replaces only what it can prove it wrote, or what the user named."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from forks import NEW_BUILTIN, NEW_GATE, NEW_SM, stock_tables
from nvptxgen.emit.folder import SET_ASIDE
from nvptxgen.emit.table.builtins import DEF_PATH, TD_PATH
from nvptxgen.transaction import exclusively
from support import COMMAND, ROOT, execute, nvptxgen, overlay, program, rows, snapshot, write

A_TEST = Path("out/clang/test/CodeGen/NVPTX/builtins-fma.cu")
LOCK = Path("tree/nvptxgen.lock")


@pytest.fixture
def stock(fork):
    """The fork with the whole table of its release, never imported."""
    release, path = (9, DEF_PATH) if fork.tree.is_standalone else (21, TD_PATH)
    write(fork.table, stock_tables(release)[path])
    LOCK.unlink()
    Path("fork.yaml").unlink()
    return fork


def add_by_hand(fork, name="__acme_mine"):
    if fork.tree.is_standalone:
        fork.edit("#undef BUILTIN", f'BUILTIN({name}, "i", "")\n#undef BUILTIN')
    else:
        write(fork.table, f'{fork.table.read_text()}def {name} : NVPTXBuiltin<"int()">;\n')


def edit_entry(fork, name, old, new):
    (line,) = re.findall(rf"(?m)^(?!\s*//).*\b{name}\b.*", fork.table.read_text())
    fork.edit(line, re.sub(old, new, line, count=1))


def as_format_1():
    lock = json.loads(LOCK.read_text())
    write(LOCK, json.dumps({"format": 1} | {key: lock[key] for key in ("versions", "builtins")}))


HAND_EDITS = {
    "added": add_by_hand,
    "changed": lambda fork: edit_entry(fork, "__nvvm_fns", "PTX60", "PTX63"),
    "removed": lambda fork: edit_entry(fork, "__nvvm_prmt", ".*", ""),
}


@pytest.mark.parametrize("lock_format", [1, 2])
@pytest.mark.parametrize("how", HAND_EDITS)
def test_an_imported_edit_outlives_a_sync_without_its_overlay(stock, how, lock_format):
    HAND_EDITS[how](stock)
    assert nvptxgen("import", "tree", "-o", "fork.yaml").status == 0
    if lock_format == 1:
        as_format_1()
    before = snapshot("tree")
    done = nvptxgen("sync", "tree")
    assert snapshot("tree") == before and f"{how} only in the tree" in done.out
    assert f"{'fork.yaml' if lock_format == 2 else 'import wrote'}, which is not in use" in done.out
    edited = rows(stock.table)
    for _ in range(2):
        done = nvptxgen("sync", "tree", "--overlay", overlay(NEW_BUILTIN.replace("mul24_i", "x")))
        assert done.status == 0 and "which is not in use" in done.out, done.err
    assert edited.items() <= rows(stock.table).items() and len(rows(stock.table)) == len(edited) + 1


def test_another_overlay_does_not_undo_the_rest_of_a_hand_edited_entry(stock):
    HAND_EDITS["changed"](stock)
    nvptxgen("import", "tree", "-o", "fork.yaml")
    before, other = snapshot("tree"), overlay("override: [{match: __nvvm_fns, attributes: const}]")
    done = nvptxgen("sync", "tree", "--overlay", other)
    assert done.status == 1 and "fork.yaml" in done.out and snapshot("tree") == before


def test_a_hand_written_entry_goes_only_when_it_is_named(stock):
    add_by_hand(stock)
    nvptxgen("import", "tree", "-o", "fork.yaml")
    described = Path("fork.yaml").read_text()
    overlay("", "fork.yaml")
    assert "under 'remove'" in stock.sync().out and "__acme_mine" in rows(stock.table)
    write("fork.yaml", described)
    assert "remove __acme_mine" in stock.sync("remove: __acme_mine").out
    assert "__acme_mine" not in rows(stock.table)


def test_what_sync_changed_goes_back_with_its_overlay(stock):
    before = rows(stock.table)
    assert nvptxgen("sync", "tree", "--overlay", overlay(NEW_GATE)).status == 0
    assert rows(stock.table) != before
    assert "--drop-overlay overlay.yaml" in nvptxgen("sync", "tree").err
    assert nvptxgen("sync", "tree", "--drop-overlay=overlay.yaml").status == 0
    assert rows(stock.table) == before


def test_comments_in_and_beside_an_edited_entry_are_kept(fork):
    edit_entry(fork, "__nvvm_prmt", "$", " // beside")
    edit_entry(fork, "__nvvm_fns", "__nvvm_fns", "__nvvm_fns /* inside */")
    assert fork.sync(f"{NEW_GATE}\nremove: __nvvm_prmt").status == 0
    assert "// beside" in fork.table.read_text() and "/* inside */" in fork.table.read_text()


def test_a_change_that_the_tree_already_has_is_recorded(fork):
    fork.edit("  PTX60", "  PTX63")
    assert fork.sync(NEW_GATE, "--check").status == fork.sync(NEW_GATE).status == 0
    done = fork.sync(NEW_GATE.replace("ptx63", "ptx64"))
    assert done.status == 0 and rows(fork.table)["__nvvm_fns"].features == "ptx64", done.err


@pytest.mark.parametrize("configured", [True, False])
def test_importing_again_takes_only_what_no_overlay_explains(stock, configured):
    nvptxgen("import", "tree", "-o", "fork.yaml")
    change = f"{NEW_GATE}\n{NEW_BUILTIN.replace('mul24_i', 'second')}"
    assert stock.sync(change).status == 0
    if configured:
        write("tree/nvptxgen.toml", 'overlays = ["../fork.yaml", "../change.yaml"]')
    add_by_hand(stock)
    assert nvptxgen("import", "tree", "-o", "fork.yaml", "--force").status == 0
    assert re.findall(r"__\w+", Path("fork.yaml").read_text()) == ["__acme_mine"]
    done = stock.sync(change, "--check")
    assert done.status == 0 and "kept" not in done.out, done.out + done.err


def test_importing_again_leaves_an_unsynced_overlay_to_sync(stock):
    nvptxgen("import", "tree", "-o", "fork.yaml")
    write("tree/nvptxgen.toml", 'overlays = ["../fork.yaml", "../change.yaml"]')
    overlay(NEW_GATE, "change.yaml")
    edit_entry(stock, "__nvvm_fns", "PTX60", "PTX64")
    assert nvptxgen("import", "tree", "-o", "fork.yaml", "--force").status == 0
    assert "conflict: __nvvm_fns" in stock.refuses(NEW_GATE)


@pytest.mark.parametrize("lock_format", [1, 2])
def test_sync_stops_when_upstream_has_moved(stock, lock_format):
    added = overlay(NEW_BUILTIN.replace("mul24_i", "mine"))
    assert nvptxgen("sync", "tree", "--overlay", added).status == 0
    if lock_format == 1:
        as_format_1()
    old, new = ("9", "14") if stock.tree.is_standalone else ("21", "22")
    version = next(p for p in Path("tree").rglob("*") if p.suffix in (".rst", ".cmake"))
    stock.edit(old, new, version)
    nvptxgen("generate", "--llvm", new)
    shutil.copy(next(Path("out").rglob(stock.table.name)), stock.table)
    before = snapshot("tree")
    for options in ((), ("--check",)):  # A lock of format 1 cannot tell 9 from 10 by its table.
        done = nvptxgen("sync", "tree", "--overlay", added, *options)
        assert done.status == 1 and re.search(f"LLVM ({old}|10), and .* now LLVM {new}", done.err)
    assert snapshot("tree") == before
    assert nvptxgen("rebase", "tree", "--overlay", added).status == 0
    assert "__nvvm_mine" in rows(stock.table)


def test_sync_names_what_it_deletes(fork):
    fork.sync(NEW_BUILTIN)
    assert re.search(r"deleted: \S+builtins-nvptxgen.cu", fork.sync().out)


def test_generate_refuses_a_file_that_it_did_not_write():
    table = write(f"sparse/{DEF_PATH}", "// theirs\n")
    done = nvptxgen("generate", "-o", "sparse")
    assert done.status == 2 and str(table) in done.err
    assert snapshot("sparse") == {DEF_PATH: b"// theirs\n"}


@pytest.mark.parametrize("edit", ["", "// mine\n"])
def test_a_copy_of_a_generated_file_is_the_users(edit):
    nvptxgen("generate")
    copy = write(A_TEST.with_name("mine.cu"), A_TEST.read_text() + edit)
    done = nvptxgen("generate", "--llvm", 19)
    assert copy.exists() and f"left alone, though it is not an output: {copy}" in done.err
    assert "deleted: out/clang/include/clang/Basic/BuiltinsNVPTX.td" in done.out


def test_an_edited_output_is_neither_replaced_nor_deleted():
    nvptxgen("generate")
    write(A_TEST, A_TEST.read_text() + "// mine\n")
    before = snapshot("out")
    assert "was edited by hand" in nvptxgen("generate").err and snapshot("out") == before
    assert nvptxgen("generate", "--overlay", overlay("remove: __nvvm_fma_*")).status == 0
    assert "// mine" in A_TEST.read_text()


def test_outputs_saved_with_crlf_and_a_bom_are_still_nvptxgens():
    nvptxgen("generate")
    A_TEST.write_bytes(b"\xef\xbb\xbf" + A_TEST.read_bytes().replace(b"\n", b"\r\n"))
    assert nvptxgen("generate", "--check").status == nvptxgen("generate", "--llvm", 19).status == 0


def test_outputs_from_before_checksums_are_set_aside_if_they_differ():
    nvptxgen("generate")
    for path in filter(Path.is_file, Path("out").rglob("*")):
        write(path, re.sub(r".* Checksum .*\n", "", path.read_text()))
    write(A_TEST, A_TEST.read_text() + "// mine\n")
    done = nvptxgen("generate")
    ((name, kept),) = snapshot(f"out/{SET_ASIDE}").items()
    assert kept.endswith(b"// mine\n") and name in done.err
    assert nvptxgen("generate", "--check").status == 0


def test_kernels_are_not_built_over_other_files(clang):
    build = ("run", "*m8n8k128*", "--on=gpu", "--build", "ptx", "--clang", clang)
    assert nvptxgen(*build).status == nvptxgen(*build).status == 0
    mine = write(next(Path("ptx").iterdir()), "// mine\n")
    assert nvptxgen(*build).status == 2 and mine.read_text() == "// mine\n"


def test_a_read_only_file_is_refused(fork):
    fork.table.chmod(0o444)
    before = snapshot("tree")
    done = fork.sync(NEW_GATE)
    assert done.status == 2 and "read-only" in done.err and snapshot("tree") == before


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_another_users_file_keeps_its_owner_and_mode_or_is_refused(fork):
    os.chown(fork.table, 1234, 1234)
    fork.table.chmod(0o666)
    before = snapshot("tree")
    change = ("--overlay", "fork.yaml", "--overlay", overlay(NEW_GATE))
    done = execute(program("setpriv"), "--bounding-set=-chown", *COMMAND, "sync", "tree", *change)
    assert done.status == 2 and "owner" in done.err and snapshot("tree") == before
    assert fork.sync(NEW_GATE).status == 0
    state = fork.table.stat()
    assert (state.st_uid, state.st_gid, state.st_mode & 0o777) == (1234, 1234, 0o666)


def test_something_that_is_no_file_is_not_replaced():
    os.mkfifo("pipe")
    table = ROOT / "tests/data/trees/standalone" / DEF_PATH.removeprefix("clang/")
    done = nvptxgen("import", table, "-o", "pipe", "--force")
    assert done.status == 2 and Path("pipe").is_fifo()


KILLED = """
import os, sys
from nvptxgen import transaction
from nvptxgen.cli.main import main
step, left = getattr(transaction, sys.argv[1]), iter(range(int(sys.argv[2])))
def dying(*arguments, **options):
    if next(left, None) is None:
        os.kill(os.getpid(), 9)
    step(*arguments, **options)
setattr(transaction, sys.argv[1], dying)
main(sys.argv[3:])
"""


@pytest.mark.parametrize(
    ("step", "count", "verb"),
    [("_stage", 2, "cleared away"), ("_move", 0, "cleared away"), ("_move", 2, "finished")],
)
def test_the_next_run_settles_one_that_was_killed(fork, step, count, verb):
    change = f"{NEW_SM}\n{NEW_GATE}\n{NEW_BUILTIN}"
    options = ("--overlay", "fork.yaml", "--overlay", overlay(change, "change.yaml"))
    shutil.copytree("tree", "whole")
    assert execute(sys.executable, "-c", KILLED, step, count, "sync", "tree", *options).status == -9
    assert "was killed" in fork.sync(change, "--check").err
    later = change.replace("gate: ptx63", "gate: ptx64")
    done = fork.sync(later)
    assert done.status == 0 and f"{verb} a run that was killed" in done.err, done.err
    assert nvptxgen("sync", "whole", *options).status == 0
    assert snapshot("tree") == snapshot("whole")


def test_an_edit_made_after_the_kill_is_not_overwritten(fork):
    options = ("--overlay", "fork.yaml", "--overlay", overlay(NEW_BUILTIN, "change.yaml"))
    execute(sys.executable, "-c", KILLED, "_move", 1, "sync", "tree", *options)
    write(fork.tree.codegen, f"{fork.tree.codegen.read_text()}// mine\n")
    assert fork.sync(NEW_BUILTIN).status == fork.sync(NEW_BUILTIN, "--check").status == 0
    assert "// mine" in fork.tree.codegen.read_text() and not list(Path("tree").rglob("*-tmp"))


@pytest.mark.quick
@pytest.mark.parametrize("edited", "abc")
def test_a_killed_write_is_finished_around_a_file_that_was_edited_since(edited, capsys):
    for name in "abc":
        write(f"files/{name}", "old")
    contents = '{Path("files", name): b"new" for name in "abc"}'
    writing = f'from pathlib import Path; transaction.write_all(Path("files"), {contents})'
    killed = KILLED.replace("main(sys.argv[3:])", writing)
    assert execute(sys.executable, "-c", killed, "_move", 1).status == -9
    write(f"files/{edited}", "mine")
    with exclusively(Path("files")):
        texts = {path.name: path.read_text() for path in Path("files").iterdir()}
    assert texts == dict.fromkeys("abc", "new") | {edited: "mine"}
    assert f"kept: files/{edited}, which was edited" in capsys.readouterr().err
