"""Installs each LLVM release that is not yet installed, and prints the bin folder of each.

When run as root, this installs Debian's packages. For any other user, and for a release that Debian
lacks, it installs conda-forge's packages under .toolchains/.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

TOOLCHAINS = Path(__file__).resolve().parent.parent / ".toolchains"
MLIR_RELEASES = (19, 22)


def bin_folder(release: int) -> Path | None:
    candidates = (Path(f"/usr/lib/llvm-{release}/bin"), TOOLCHAINS / f"llvm-{release}/bin")
    return next((folder for folder in candidates if (folder / "clang").exists()), None)


def succeeds(*command: str | Path) -> bool:
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    return subprocess.run(command, stdout=sys.stderr, env=environment).returncode == 0


def debian_packages(release: int, for_tests: bool) -> list[str]:
    names = ["clang-N", "llvm-N"]
    if for_tests:
        names += ["llvm-N-tools", "llvm-N-dev", "libclang-N-dev"]
        if release in MLIR_RELEASES:
            names.append("mlir-N-tools")
        if release == max(MLIR_RELEASES):
            names += ["clang-tools-N", "clang-format-N", "chromium", "cmake"]
    return [name.replace("N", str(release)) for name in names]


def from_debian(packages: list[str]) -> bool:
    if not shutil.which("apt-get"):
        return False
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}\n", *packages]
    states = subprocess.run(query, capture_output=True, text=True).stdout.split()
    if states.count("installed") == len(packages):
        return True
    return (
        os.geteuid() == 0
        and succeeds("apt-get", "update", "-qq")
        and succeeds("apt-get", "install", "-qq", "--no-install-recommends", *packages)
    )


def conda_installs(prefix: Path, *packages: str) -> bool:
    installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    verb = "install" if (prefix / "conda-meta").exists() else "create"
    options = ("-qy", "--override-channels", "-c", "conda-forge", "-p", prefix)
    return bool(installer and succeeds(installer, verb, *options, *packages))


def from_conda_forge(release: int, for_tests: bool) -> bool:
    packages = [f"clang={release}", f"llvm-tools={release}"]
    if release == 9:
        # clangdev 9 conflicts with the only clang 9 that works. Only its builtin table is needed,
        # so it gets a separate prefix.
        packages = ["clang=9.0.*=default*", "llvm-tools=9.0", "llvmdev=9.0"]
        conda_installs(TOOLCHAINS / "headers-9", "--no-deps", "clangdev=9.0.1")
    elif for_tests:
        packages += [f"clangdev={release}", f"llvmdev={release}"]
    prefix = TOOLCHAINS / f"llvm-{release}"
    # The newest release's compiler may be packaged before its tools and headers, so fall back to
    # clang alone.
    return any(conda_installs(prefix, *each) for each in (packages, packages[:1]))


def actionlint() -> str | None:
    """The linter of GitHub workflows, which Debian does not package."""
    return shutil.which(TOOLCHAINS / "actionlint/bin/actionlint") or shutil.which("actionlint")


def shipped_table(release: int) -> Path | None:
    prefixes = [folder.parent] if (folder := bin_folder(release)) else []
    prefixes.append(TOOLCHAINS / f"headers-{release}")
    tables = (path for p in prefixes for path in p.glob("include/clang/Basic/BuiltinsNVPTX.*"))
    return next(tables, None)


def install(release: int, for_tests: bool = False) -> Path:
    if for_tests or not bin_folder(release):
        from_debian(debian_packages(release, for_tests))
    folder = bin_folder(release)
    if not folder or (for_tests and TOOLCHAINS in folder.parents and not shipped_table(release)):
        from_conda_forge(release, for_tests)
    if folder := bin_folder(release):
        return folder
    sys.exit(
        f"cannot install LLVM {release}: that takes root on Debian, or micromamba or conda; "
        "to use your own, run: make check LLVM_BIN=DIR"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", type=int, nargs="+")
    parser.add_argument("--for-tests", action="store_true", help="add headers and other tools")
    args = parser.parse_args()
    for number in args.releases:
        print(install(number, args.for_tests))
    if args.for_tests and not actionlint():
        conda_installs(TOOLCHAINS / "actionlint", "actionlint", "shellcheck")
