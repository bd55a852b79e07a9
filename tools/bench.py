"""Measures each speed target beside its baseline. Prints the table of docs/benchmarks.md."""

import argparse
import gc
import os
import random
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import releases
from install_llvm import install
from measuring import Cost, in_turns, measure
from nvptxgen.audit.compiler import KnownVersions
from nvptxgen.audit.probe import Prober
from nvptxgen.audit.sweep import Sweep
from nvptxgen.emit.headers import cuda_header
from nvptxgen.emit.table.builtins import TD_PATH, table_files
from nvptxgen.judge.checks import OPTIMISED
from nvptxgen.judge.header_survey import chosen_sms
from nvptxgen.judge.spec_experiments import Checker
from nvptxgen.loader.load import load, packaged_spec
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.release import Model
from nvptxgen.model.targets import Target
from nvptxgen.probe.calls import Call
from nvptxgen.probe.compilers import Pipeline, listing_of
from nvptxgen.probe.sdk_compilers import EMPTY_KERNEL, Clang
from nvptxgen.toolchain.process import in_parallel
from nvptxgen.toolchain.sdk import Sdk
from nvptxgen.toolchain.tools import Tools

BASELINE_PAIRS = 400
SCALE = 10
RULES, AXIS_VALUES = 400, 100

Row = tuple[str, str, str, str, str]
Work = Callable[[], Cost]


def row(work: str, cost: Cost, base: Cost, target: float) -> Row:
    ratio = f"{cost.seconds / base.seconds:.2f}x"
    if base.megabytes:
        ratio += f", {cost.megabytes / base.megabytes:.2f}x the memory"
    return work, str(cost), str(base), ratio, f"{target}x"


def compared(work: str, ours: Work, baseline: Work, target: float, turns: int) -> Row:
    cost, base = in_turns(ours, baseline, turns)
    return row(work, cost, base, target)


def with_tools(tools: Tools, *command: str | Path, ok: int = 0) -> partial[Cost]:
    return partial(measure, *command, f"--llvm-bin={tools.llvm_bin}", ok=ok)


@cache
def whole_audit(llvm_bin: Path) -> Cost:
    """The cost of a whole audit. Several rows use it, and it is too long to repeat."""
    return measure("audit", f"--llvm-bin={llvm_bin}", ok=1)


@cache
def header_audit(llvm_bin: Path, package: Path | None) -> Cost:
    """The cost of a whole audit of the headers, with none of nvcc's output in the cache."""
    os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(dir=Path.cwd())
    return measure("audit", "--headers", f"--llvm-bin={llvm_bin}", ok=1, package=package)


def start_up() -> Iterator[Row]:
    imports = partial(measure, code="import mako.lookup, yaml")
    commands = (("generate", 6), ("list", 2), ("show __hmma_m16n16k16_mma_f32f32", 2))
    for command, target in commands:
        work = partial(measure, *command.split())
        yield compared(f"`{command.split()[0]}`", work, imports, target, turns=11)


def one_by_one(tools: Tools, pairs: Sequence[tuple[Builtin, Target]]) -> Cost:
    """The time for each pair, with one clang and one ptxas."""

    def judge(builtin: Builtin, target: Target) -> None:
        probes = [call.probe() for call in Call.each(builtin)]
        pipeline, listing = Pipeline(tools, target), listing_of(probes)
        commands = [pipeline.clang_command(probes, "-S", "-o", "-"), *pipeline.ptxas_commands()]
        pipeline.piped(commands, listing.text(listing.functions), 2000)

    sample = random.Random(1).sample(pairs, BASELINE_PAIRS)
    start = time.perf_counter()
    list(in_parallel([partial(judge, *pair) for pair in sample], tools.jobs))
    return Cost((time.perf_counter() - start) / len(sample))


def sweeping(tools: Tools, model: Model) -> Iterator[Row]:
    gc.set_threshold(1_000_000)  # As the command does.
    release = model.release
    start = time.perf_counter()
    targets = KnownVersions.ask(tools).targets(release.grid)
    checker = Checker(tools, model, targets)
    sweep = Sweep(
        Prober(tools, checker.judge, checker.widths(OPTIMISED)),
        model.builtins,
        targets,
        release.style.parentheses,
        lambda _, tasks: list(in_parallel(tasks, tools.jobs)),
    )
    sweep.run(exhaustive=False)
    seconds = time.perf_counter() - start
    pairs = sum(
        len({target for call in calls for target in sweep.answers[call]})
        for calls in sweep.calls.values()
    )
    base = one_by_one(tools, [(b, target) for b in model.builtins for target in targets]).seconds
    ours = f"{seconds:.0f} s for {pairs:,}: {seconds / pairs * 1000:.2f} ms"
    ratio = f"{base * pairs / seconds:.0f}x faster"
    yield "`audit`'s sweep, per pair", ours, f"{base * 1000:.1f} ms", ratio, "35x faster"


def checking(tools: Tools) -> Iterator[Row]:
    cost = sorted(with_tools(tools, "check")() for _ in range(3))[1]
    yield row("`check`, against its children", cost, Cost(cost.child_seconds / tools.jobs), 1.4)


def two_compilers(tools: Tools) -> Iterator[Row]:
    def cpu_time(*command: str) -> Cost:
        before = sum(os.times()[2:4])
        cost = with_tools(tools, *command, "--timeout=60")()
        return cost._replace(seconds=sum(os.times()[2:4]) - before)

    sides = (f"clang:{folder}" for folder in (tools.llvm_bin, install(tools.clang.release + 1)))
    work = "`diff` of two compilers, against `check`, in CPU time"
    yield compared(work, partial(cpu_time, "diff", *sides), partial(cpu_time, "check"), 3, turns=1)


def against_last_release(tools: Tools) -> Iterator[Row]:
    package = releases.unpack(releases.LAST, Path("last-release"))

    def both(title: str, work: Callable[..., Cost], target: float, turns: int) -> Row:
        theirs = partial(work, package=package)
        return compared(f"{title}, against the last release", work, theirs, target, turns)

    def generate(package: Path | None = None) -> Cost:
        return measure("generate", "-o", "then" if package else "now", package=package)

    def make_check(package: Path | None = None) -> Cost:
        checked = with_tools(tools, "check", "--suite=clang", "--suite=meaning")(package=package)
        return checked._replace(seconds=generate(package).seconds + checked.seconds)

    yield both("`generate`", generate, 1.25, turns=5)
    yield both("`list`", partial(measure, "list"), 1.25, turns=11)
    yield both("`check`", with_tools(tools, "check"), 1.25, turns=3)
    yield both("`make check`", make_check, 1.25, turns=3)
    theirs = with_tools(tools, "audit", ok=1)(package=package)
    yield row("`audit`, against the last release", whole_audit(tools.llvm_bin), theirs, 1.25)
    ours, theirs = (header_audit(tools.llvm_bin, each) for each in (None, package))
    yield row("`audit --headers`, against the last release", ours, theirs, 1.25)


def syncing(tools: Tools, tree: Path | None) -> Iterator[Row]:
    """Nothing is written to `tree`. Without one, a tree has the table of 21 alone."""
    package = releases.unpack(releases.LAST, Path("last-release-of-sync"))
    options = [gate_overlay()]
    if tree:
        options.append("--adopt")
    else:
        _as_release(tree := Path("table-alone"), 21)
    sync = with_tools(tools, "sync", tree, "--dry-run", *options)
    work = "`sync`, against the last release"
    yield compared(work, sync, partial(sync, package=package), 1.5, turns=5)


def intrinsics(tools: Tools) -> Iterator[Row]:
    cost = with_tools(tools, "audit", "--intrinsics", ok=1)()
    yield row("`audit --intrinsics`, against `audit`", cost, whole_audit(tools.llvm_bin), 3)


def cuda_headers(tools: Tools) -> Iterator[Row]:
    cost = header_audit(tools.llvm_bin, None)
    yield row(
        "`audit --headers`, against its children", cost, Cost(cost.child_seconds / tools.jobs), 4
    )
    measure("generate", "-o", "generated")
    sdk = Sdk.find(None)
    stock = Clang(tools, sdk, chosen_sms(tools, sdk)[-1])

    def empty_kernel(clang: Clang) -> Cost:
        before = sum(os.times()[2:4])
        assert clang.run(clang.command(), EMPTY_KERNEL).ok
        return Cost(sum(os.times()[2:4]) - before)

    ours = partial(empty_kernel, replace(stock, flags=(f"-Igenerated/{cuda_header.FOLDER}",)))
    work = "An empty kernel with the generated header, in CPU time"
    yield compared(work, ours, partial(empty_kernel, stock), 1.1, turns=21)


def after_one_edit(tools: Tools) -> Iterator[Row]:
    spec = shutil.copytree(packaged_spec(), Path("edited"))
    author = ("-c", "user.name=bench", "-c", "user.email=bench@localhost")
    for step in (["init", "-q"], ["add", "edited"], ["commit", "-qm", "Start"]):
        subprocess.run(["git", *author, *step], check=True)
    with (spec / "releases/22.yaml").open("r+", encoding="utf-8") as release:
        edit = "override:\n  - {match: __nvvm_nanosleep, effects: [side-effect, volatile]}\n"
        text = release.read().replace("override:\n", edit, 1)
        release.seek(0)
        release.write(text)
    options = ("--changed=HEAD", f"--spec={spec}")
    check = with_tools(tools, "check", *options)
    yield compared("`check --changed`", check, with_tools(tools, "check"), 0.2, turns=3)
    audit = with_tools(tools, "audit", *options)()
    yield row("`audit --changed`", audit, whole_audit(tools.llvm_bin), 0.2)


def many_rules() -> Iterator[Row]:
    """The rows for an overlay of many rules. Half select by a glob, and half by an axis."""
    values = ", ".join(f"v{number}" for number in range(AXIS_VALUES))
    entry = (
        "format: 2\nbuiltins:\n  - name: __acme_{a}_{b}\n    args: [s32]\n"
        f"    variants: [{{a: [{values}], b: [{values}]}}]\n"
    )
    selectors = ("match: __acme_v{0}_v{1}*", "when: {{a: v{0}, b: [v{1}, v9]}}")
    rules = (
        f"  - {{{selectors[n % 2].format(n // 4, n % 4 + 1)}, attributes: const}}\n"
        for n in range(RULES)
    )
    Path("plain.yaml").write_text(entry)
    Path("ruled.yaml").write_text(f"{entry}rules:\n{''.join(rules)}")
    ruled, plain = (partial(measure, "list", f"--overlay={n}.yaml") for n in ("ruled", "plain"))
    yield compared(f"{RULES} rules over {AXIS_VALUES**2:,} builtins", ruled, plain, 2, turns=3)


def _as_release(tree: Path, release: int) -> None:
    files = {
        TD_PATH: table_files(load(llvm=release), "")[TD_PATH],
        "cmake/Modules/LLVMVersion.cmake": f"set(LLVM_VERSION_MAJOR {release})\n",
    }
    for name, text in files.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text, encoding="utf-8")


def in_a_tree(tools: Tools) -> Iterator[Row]:
    tree, gate = Path("fork"), gate_overlay()
    _as_release(tree, 21)
    sync = with_tools(tools, "sync", tree, "--dry-run", gate)
    fix = partial(measure, "fix", f"--tree={tree}", "-o", "fixes.yaml", "--force")
    yield compared("`fix`, against `sync`", fix, sync, 2, turns=3)
    unmoved = with_tools(tools, "sync", shutil.copytree(tree, "unmoved"), "--dry-run", gate)
    with_tools(tools, "sync", tree, gate)()
    _as_release(tree, 22)
    rebase = with_tools(tools, "rebase", tree, "--dry-run", gate)
    yield compared("`rebase`, against `sync`", rebase, unmoved, 3, turns=3)


def gate_overlay() -> str:
    Path("gate.yaml").write_text("format: 1\noverride: [{match: __nvvm_fns, table-gate: ptx63}]")
    return "--overlay=gate.yaml"


def enlarged_spec(folder: Path, copies: int) -> Path:
    """The spec, with each family repeated under other names."""
    shutil.copytree(packaged_spec(), folder)
    for path in list(folder.glob("*.yaml")):
        text = path.read_text(encoding="utf-8")
        for copy in range(1, copies if re.search(r"(?m)^family:", text) else 1):
            renamed = re.sub(r"(?m)(\b__(?=[a-z{])|\bllvm\.|^family: )", rf"\1x{copy}", text)
            path.with_stem(f"{path.stem}{copy}").write_text(renamed, encoding="utf-8")
    # A release's patterns select the copies too.
    for path in folder.glob("releases/*.yaml"):
        lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
        widened = (line if "name:" in line else re.sub(r"\b__", "__*", line) for line in lines)
        path.write_text("".join(widened), encoding="utf-8")
    return folder


def at_size(tools: Tools, copies: int) -> dict[str, Work]:
    spec = f"--spec={enlarged_spec(Path(f'spec{copies}'), copies)}"
    tree, options = Path(f"tree{copies}"), (spec, f"--llvm-bin={tools.llvm_bin}", "--llvm=22")
    commands: dict[str, Sequence[str | Path]] = {
        "generate": (spec, "-o", tree),
        "diff": ("llvm:21", "llvm:22", spec),
        "import": (tree / TD_PATH, "-o", f"fork{copies}.yaml", *options),
        "sync": (tree, "--dry-run", gate_overlay(), *options),
    }
    return {name: partial(measure, name, *arguments) for name, arguments in commands.items()}


def scaling(tools: Tools) -> Iterator[Row]:
    small, large = at_size(tools, 1), at_size(tools, SCALE)
    for name in large:
        work = f"`{name}`, spec {SCALE} times the size"
        yield compared(work, large[name], small[name], 12, turns=3)


def main() -> None:
    model = load()
    tools = Tools(llvm_bin=install(model.release.number, for_tests=True))
    parts: dict[str, Callable[[], Iterator[Row]]] = {
        "start-up": start_up,
        "check": partial(checking, tools),
        "compilers": partial(two_compilers, tools),
        "sweep": partial(sweeping, tools, model),
        "last-release": partial(against_last_release, tools),
        "sync": lambda: syncing(tools, tree),
        "intrinsics": partial(intrinsics, tools),
        "headers": partial(cuda_headers, tools),
        "changed": partial(after_one_edit, tools),
        "rules": many_rules,
        "tree": partial(in_a_tree, tools),
        "scaling": partial(scaling, tools),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--tree", type=Path, help="stock sources of LLVM, for the part 'sync'")
    args = parser.parse_args()
    chosen, tree = args.only or parts, args.tree and args.tree.absolute()
    print("| Work | Measured | Baseline | Ratio | Target |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # An installed package has its bytecode, and so do the baseline's.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        for name in chosen:
            for row in parts[name]():
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
