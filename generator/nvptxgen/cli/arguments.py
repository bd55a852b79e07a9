"""The command line."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, get_args

from nvptxgen import __version__
from nvptxgen.model.errors import UserError
from nvptxgen.model.stages import Suite
from nvptxgen.model.targets import Ptx, Sm

T = TypeVar("T")

SCRIPTS = ("builtins-nvptx-mma", "wmma", "ld-st-addrspace")
SUITES = get_args(Suite)
REQUIRABLE = ("clang", "libclang", "llc", "mlir-opt", "ptxas")
TREE_HELP = "default: the one you are in"
CUDA_PATH_HELP = "a CUDA SDK (default: that of the extra 'cuda', or an installed one)"
PATTERN_HELP = "a glob on builtin or intrinsic names (default: all)"


def _parsed_by(parse: Callable[[str], T]) -> Callable[[str], T]:
    def convert(text: str) -> T:
        try:
            return parse(text)
        except UserError as error:
            raise argparse.ArgumentTypeError(error.cause) from None

    return convert


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 10_000:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 9999")
    return int(text)


def _tool_names(text: str) -> list[str]:
    for name in (names := text.split(",")):
        if name not in REQUIRABLE:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(REQUIRABLE)}")
    return names


def _model_options(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("model")
    group.add_argument("--spec", type=Path, metavar="DIR", help="use this spec folder")
    group.add_argument("--llvm", type=_positive, metavar="N", help="the LLVM release")
    group.add_argument(
        "--overlay",
        action="append",
        default=[],
        metavar="FILE_OR_NAME",
        help="apply an overlay; may be repeated",
    )


def _tool_options(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("tools (by default found on PATH)")
    group.add_argument("--clang", type=Path, metavar="PATH", help="a clang, or a wrapper script")
    group.add_argument("--llvm-bin", type=Path, metavar="DIR", help="the folder of LLVM's programs")
    group.add_argument("--ptxas", type=Path, metavar="PATH")
    group.add_argument("-j", "--jobs", type=_positive, metavar="N", help="default: all cores")
    group.add_argument(
        "--timeout",
        type=_positive,
        metavar="SECONDS",
        help="when a tool given one function counts as hung (default: 5)",
    )
    group.add_argument(
        "--require",
        type=_tool_names,
        action="extend",
        default=[],
        metavar="TOOL,...",
        help="exit 2, rather than skip, if one of these is missing",
    )


def _selection(command: argparse.ArgumentParser) -> None:
    command.add_argument("patterns", nargs="*", metavar="PATTERN", help=PATTERN_HELP)
    command.add_argument(
        "--changed", metavar="REV", help="only what differs in meaning since a git revision"
    )


def _format_option(command: argparse.ArgumentParser, *more: str) -> None:
    command.add_argument("--format", choices=("text", "json", *more), default="text")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="nvptxgen",
        description="Generate clang's NVPTX builtin tables and tests from one spec; check them.",
        epilog="Exit status: 0 clean; 1 failures, findings or stale files; 2 bad input or a "
        "missing tool.",
    )
    top.add_argument("--version", action="version", version=f"nvptxgen {__version__}")
    top.set_defaults(configured_llvm=None, configured_overlays=[], config=None)
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, job: str, *, tools: bool = False) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=job, description=f"{job[0].upper()}{job[1:]}.")
        added.set_defaults(module=name)
        _model_options(added)
        if tools:
            _tool_options(added)
        return added

    generate = command("generate", "write the tables and tests")
    generate.add_argument("-o", "--output", type=Path, default=Path("out"), metavar="DIR")
    generate.add_argument("--all", action="store_true", help="add the back-end and MLIR tests")
    generate.add_argument(
        "--check", action="store_true", help="write nothing; fail on a stale, missing or stray file"
    )
    generate.add_argument(
        "--fix-gates", action="store_true", help="write the true gates, where the back end allows"
    )

    emit = command("emit", "print one test, in place of an upstream script")
    emit.add_argument("script", choices=SCRIPTS, metavar="NAME", help=", ".join(SCRIPTS))
    emit.add_argument("--ptx", type=_parsed_by(Ptx.parse), help="default: 60")
    emit.add_argument("--gpu-arch", type=_parsed_by(Sm.parse), help="default: 70")
    emit.add_argument("--aa", action="store_true", help="use the 'a' form of the architecture")

    check = command("check", "test a toolchain against the model", tools=True)
    _selection(check)
    check.add_argument("--suite", action="append", choices=SUITES, help="default: clang")
    check.add_argument("--cuda-path", type=Path, metavar="DIR", help=CUDA_PATH_HELP)
    _format_option(check, "junit")

    audit = command("audit", "find where clang, its back end and ptxas disagree", tools=True)
    _selection(audit)
    audit.add_argument("--table", type=Path, metavar="FILE", help="this clang's own builtin table")
    audit.add_argument("--baseline", type=Path, metavar="FILE", help="findings to accept")
    audit.add_argument(
        "--write-baseline", type=Path, metavar="FILE", help="accept all that this run finds"
    )
    audit.add_argument("--exhaustive", action="store_true", help="try every valid target")
    audit.add_argument("--intrinsics", action="store_true", help="try those with no builtin too")
    audit.add_argument("--mlir", action="store_true", help="try the NVVM dialect too")
    _format_option(audit, "junit", "html")
    headers = audit.add_argument_group("CUDA headers")
    headers.add_argument(
        "--headers", action="store_true", help="audit the device functions beside nvcc instead"
    )
    headers.add_argument("--cuda-path", type=Path, metavar="DIR", help=CUDA_PATH_HELP)
    headers.add_argument(
        "--gpu-arch",
        type=_parsed_by(Sm.parse),
        action="append",
        default=[],
        metavar="SM",
        help="may be repeated (default: the oldest and the newest that both compilers know)",
    )
    headers.add_argument(
        "-I",
        dest="include",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="a folder of headers for clang to take before its own",
    )

    fix = command("fix", "correct findings, as an overlay or as patches", tools=True)
    fix.add_argument("patterns", nargs="*", metavar="PATTERN", help=PATTERN_HELP)
    fix.add_argument("--kind", action="append", default=[], help="only findings of this kind")
    fix.add_argument("-o", "--output", type=Path, metavar="OVERLAY")
    fix.add_argument("--patches", type=Path, metavar="DIR", help="write a series for git am")
    fix.add_argument("--reports", type=Path, metavar="DIR", help="write bug reports of the rest")
    fix.add_argument(
        "--breaking",
        action="store_true",
        help="also make the changes that can refuse or alter a program that works today",
    )
    fix.add_argument("--remove", action="store_true", help="take out builtins that work nowhere")
    fix.add_argument("--force", action="store_true", help="add to an overlay or folder that exists")
    fix.add_argument(
        "--drop", action="store_true", help="take the rules on these builtins out of the overlay"
    )
    fix.add_argument("--tree", type=Path, metavar="DIR", help=TREE_HELP)
    fix.set_defaults(table=None, mlir=False, intrinsics=False, exhaustive=False, changed=None)

    importer = command(
        "import", "describe a table as an overlay on the nearest release", tools=True
    )
    importer.add_argument("source", type=Path, metavar="SOURCE", help="a table, a tree or a clang")
    importer.add_argument("-o", "--output", type=Path, required=True, metavar="OVERLAY")
    importer.add_argument("--force", action="store_true", help="update an overlay that differs")

    sync = command("sync", "bring a source tree in line with the model", tools=True)
    sync.add_argument("tree", type=Path, nargs="?", metavar="TREE", help=TREE_HELP)
    sync.add_argument("--check", action="store_true", help="write nothing; fail if it would")
    sync.add_argument("--dry-run", action="store_true", help="print a patch instead of writing")
    sync.add_argument(
        "--adopt", action="store_true", help="replace the release's own CodeGen and Sema"
    )
    sync.add_argument(
        "--adopt-header",
        action="store_true",
        help="replace the release's own __clang_cuda_intrinsics.h",
    )

    sync.add_argument(
        "--drop-overlay",
        action="append",
        default=[],
        metavar="NAME",
        help="undo the work of an overlay that the lock names and that is no longer in use",
    )

    rebase = command("rebase", "carry a fork over to the release that its tree now has", tools=True)
    rebase.add_argument("tree", type=Path, nargs="?", metavar="TREE", help=TREE_HELP)
    rebase.add_argument("--dry-run", action="store_true", help="print a patch instead of writing")
    rebase.set_defaults(module="sync", check=False)

    diff = command("diff", "say what changed, in meaning", tools=True)
    for side in ("old", "new"):
        diff.add_argument(
            side,
            metavar=side.upper(),
            help="a spec folder, overlay, table or tree; llvm:N; git:REV; clang:COMPILER",
        )
    diff.add_argument("patterns", nargs="*", metavar="PATTERN", help=PATTERN_HELP)
    diff.add_argument(
        "--exit-code",
        action="store_true",
        help="exit 1 if there is a difference, or if something could not be compared",
    )
    diff.add_argument(
        "--exhaustive",
        action="store_true",
        help="try two compilers on every target that they share",
    )
    _format_option(diff, "markdown")

    plugin = command(
        "plugin", "build the model's additions into a plugin for a stock clang", tools=True
    )
    plugin.add_argument("-o", "--output", type=Path, metavar="FILE.so")
    plugin.add_argument(
        "--declarations",
        type=Path,
        metavar="FILE",
        help="write a header from which clangd and libclang know the new builtins",
    )

    draft = command("draft", "write an overlay for intrinsics that the spec lacks", tools=True)
    draft.add_argument("patterns", nargs="+", metavar="PATTERN", help="a glob on intrinsics' names")
    draft.add_argument("-o", "--output", type=Path, required=True, metavar="OVERLAY")
    draft.add_argument("--force", action="store_true", help="add to an overlay that exists")

    run = command("run", "execute tensor-core kernels and compare with a reference", tools=True)
    run.add_argument("patterns", nargs="*", metavar="PATTERN", help="a glob on the cases' names")
    run.add_argument("--on", choices=("cpu", "gpu"), default="cpu")
    run.add_argument("--sm", type=_parsed_by(Sm.parse), help="the chip that the CPU rounds as")
    recordings = run.add_mutually_exclusive_group()
    recordings.add_argument("--replay", type=Path, metavar="FILE", help="compare with a recording")
    recordings.add_argument("--record", type=Path, metavar="FILE", help="make one, on a GPU")
    steps = run.add_mutually_exclusive_group()
    steps.add_argument("--build", type=Path, metavar="DIR", help="only compile for a GPU, into DIR")
    steps.add_argument("--from", dest="built", type=Path, metavar="DIR", help="run what was built")
    _format_option(run)

    listing = command("list", "list builtins with their gates")
    listing.add_argument("patterns", nargs="*", metavar="PATTERN", help=PATTERN_HELP)
    listing.add_argument("--sm", type=_parsed_by(Sm.parse), help="only those allowed on this SM")
    listing.add_argument("--ptx", type=_parsed_by(Ptx.parse), help="or with this PTX version")
    _format_option(listing)

    show = command("show", "explain a builtin")
    show.add_argument("name", metavar="NAME", help="a builtin or an intrinsic")
    _format_option(show)
    return top
