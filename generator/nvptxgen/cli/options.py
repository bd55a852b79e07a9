"""The options that commands share, as dataclasses that each command's `Options` extends.

A field holds what the command line gave, and is never changed. A property combines that with
nvptxgen.toml. `arguments.py` builds the parser from the fields: a field's annotation gives its type
and whether it repeats, and `option` or `operand` gives its spelling and its help.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from nvptxgen.files import display_path
from nvptxgen.loader.config import NAME, Config, places_from, read_config
from nvptxgen.model.errors import UserError

REQUIRABLE = ("clang", "libclang", "llc", "mlir-opt", "ptxas")
_MODEL, _TOOLS = "model", "tools (by default found on PATH)"
_NO_CONFIG = Config(None, [], None, None, None)


class Spelling(NamedTuple):
    flags: Sequence[str]
    """The option's flags, such as `-o` and `--output`. A positional operand has none."""
    metavar: str | None
    help: str
    group: str = ""
    parse: Callable[[str], object] | None = None
    """Converts an argument's text, where the field's annotation does not say how."""
    takes_several: bool = False
    """Whether one use of an option that may be repeated takes all the words after it."""


def option(flags: str, help: str, default: object = None, **more: Any) -> Any:
    """A field for an option that is spelt like `-o --output DIR`."""
    *names, last = flags.split()
    names, metavar = ([*names, last], None) if last.startswith("-") else (names, last)
    return field(default=default, metadata={"spelling": Spelling(names, metavar, help, **more)})


def operand(metavar: str, help: str) -> Any:
    return field(metadata={"spelling": Spelling((), metavar, help)})


def patterns_operand() -> Any:
    return operand("PATTERN", "a glob on builtin or intrinsic names (default: all)")


def changed_option() -> Any:
    return option("--changed REV", "only what differs in meaning since a git revision")


def format_option() -> Any:
    return option("--format", "how to print the result (default: text)", "text")


def cuda_path_option(group: str = "") -> Any:
    text = "a CUDA SDK (default: that of the extra 'cuda', or an installed one)"
    return option("--cuda-path DIR", text, group=group)


def refuse_unused(given: Mapping[str, object], cause: str) -> None:
    """Raises if any option in `given` has a value.

    `cause` completes the message "OPTION has no effect ...".
    """
    for name in (name for name, value in given.items() if value):
        raise UserError(f"{name} has no effect {cause}")


def note_unused_tools(given: Mapping[str, object], cause: str) -> None:
    """Like `refuse_unused`, but only prints a note.

    An unused tool is no error, because a script may pass the same tools to every command.
    """
    for name in (name for name, value in given.items() if value):
        print(f"nvptxgen: {name} has no effect {cause}", file=sys.stderr)


def _tool_names(text: str) -> list[str]:
    for name in (names := text.split(",")):
        if name not in REQUIRABLE:
            raise UserError(f"{name!r} is not one of {', '.join(REQUIRABLE)}")
    return names


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ModelOptions:
    command: ClassVar[str]
    example: ClassVar[str]
    """The arguments of the example that the command's --help shows."""
    more_help: ClassVar[str] = ""

    named_spec: Path | None = option("--spec DIR", "use this spec folder", group=_MODEL)
    llvm: int | None = option(
        "--llvm N", "the LLVM release (default: that of the clang or the tree)", group=_MODEL
    )
    named_overlays: Sequence[str] = option(
        "--overlay FILE_OR_NAME", "apply an overlay; may be repeated", group=_MODEL
    )

    def refuse_idle(self) -> None:
        """Raises if an option would have no effect, given the other options."""

    @property
    def home(self) -> Path:
        """The folder in which the search for nvptxgen.toml starts."""
        return Path()

    @cached_property
    def config_path(self) -> Path | None:
        path = next(filter(Path.is_file, places_from(self.home)), None)
        return Path(display_path(path.parent), NAME) if path else None

    @cached_property
    def config(self) -> Config:
        path = self.config_path
        return read_config(path, path.parent) if path else _NO_CONFIG

    @property
    def spec(self) -> Path | None:
        return self.named_spec or self.config.spec

    @property
    def overlays(self) -> Sequence[str | Path]:
        """The overlays in use: those of nvptxgen.toml, and then those on the command line."""
        named = {Path(overlay).resolve() for overlay in self.named_overlays}
        configured = (each for each in self.config.overlays if Path(each).resolve() not in named)
        return [*configured, *self.named_overlays]


def without(overlays: Sequence[str | Path], path: Path) -> list[str | Path]:
    return [overlay for overlay in overlays if Path(overlay).resolve() != path.resolve()]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ToolOptions(ModelOptions):
    needs_its_build: ClassVar[bool] = False
    """Whether the command tests nvptxgen.toml's `build`, and so must not fall back to PATH."""

    clang: Path | None = option("--clang PATH", "a clang, or a wrapper script", group=_TOOLS)
    named_llvm_bin: Path | None = option(
        "--llvm-bin DIR", "the folder of LLVM's programs", group=_TOOLS
    )
    ptxas: Path | None = option(
        "--ptxas PATH", "the one ptxas to use (default: each that is installed)", group=_TOOLS
    )
    jobs: int | None = option(
        "-j --jobs N", "the most programs to run at once (default: all cores)", group=_TOOLS
    )
    timeout: int | None = option(
        "--timeout SECONDS",
        "when a compiler given one function counts as hung (default: 5)",
        group=_TOOLS,
    )
    require: Sequence[list[str]] = option(
        "--require TOOL,...",
        f"exit 2, rather than skip, if one of these is missing: {', '.join(REQUIRABLE)}",
        group=_TOOLS,
        parse=_tool_names,
    )

    @property
    def names_tools(self) -> bool:
        return bool(self.clang or self.named_llvm_bin)

    @property
    def llvm_bin(self) -> Path | None:
        if self.names_tools or not (build := self.config.build):
            return self.named_llvm_bin
        # Before the first build there is no folder, and `sync` can still use the tools on PATH.
        return build / "bin" if build.is_dir() or self.needs_its_build else None

    def note_unused_compiler_options(self, cause: str) -> None:
        """Notes that --timeout and --ptxas have no effect, in a run that compiles nothing."""
        note_unused_tools({"--timeout": self.timeout}, cause)
        self.note_unused_ptxas(cause)

    def note_unused_ptxas(self, cause: str) -> None:
        if not any("ptxas" in names for names in self.require):
            note_unused_tools({"--ptxas": self.ptxas}, cause)
