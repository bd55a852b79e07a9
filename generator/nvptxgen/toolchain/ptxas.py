"""NVIDIA's assembler. No one version knows every target, so there may be several."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from nvptxgen.model.errors import UserError
from nvptxgen.model.targets import Ptx, Sm, Target
from nvptxgen.toolchain.process import run


@dataclass(frozen=True)
class Ptxas:
    path: Path
    sms: frozenset[Sm]
    newest_ptx: Ptx

    @staticmethod
    def at(path: Path, timeout: float) -> "Ptxas":
        sms = re.findall(r"'(sm_[0-9]+[af]?)'", run([path, "--help"], timeout=timeout).output)
        complaint = run([path, "-o", os.devnull, "-"], ".version 99.9\n.target sm_999\n", timeout)
        newest = re.search(r"current version is '([0-9]+\.[0-9])'", complaint.errors)
        if not sms or not newest:
            raise UserError(f"{path} does not answer as ptxas does")
        ptxas = Ptxas(path, frozenset(map(Sm.parse, sms)), Ptx.parse(newest[1]))
        target = Target(min(ptxas.sms), ptxas.newest_ptx)
        nonsense = f".version {target.ptx.dotted}\n.target {target.sm}\n.func f() {{ no_such; }}\n"
        if run(ptxas.command(target, parse_only=True), nonsense, timeout).ok:
            raise UserError(f"{path} exits 0 on PTX that is wrong, so it can judge nothing")
        return ptxas

    def architecture(self, target: Target) -> Sm | None:
        """What to pass as -arch, or None if this ptxas cannot check PTX for the target.

        ptxas checks a file against the file's own `.target`. So an SM that is too old for this
        ptxas to generate code for can still be checked, with the oldest -arch that it has.
        """
        if target.ptx > self.newest_ptx:
            return None
        if target.sm in self.sms:
            return target.sm
        return min(self.sms) if target.sm < min(self.sms) else None

    def command(self, target: Target, *, parse_only: bool = False) -> list[str]:
        sm = self.architecture(target)
        assert sm, "callers choose a ptxas that knows the target"
        # Without -c, ptxas drops every function that no kernel calls.
        mode = [f"-arch=compute_{sm.version}"] if parse_only else [f"-arch={sm}", "-O0"]
        return [str(self.path), "-c", *mode, "-o", os.devnull, "-"]
