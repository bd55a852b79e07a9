"""Runs North Numerical Computing's recorded dot products through the host mode of nvptx_mma.h."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nvptxgen.emit.headers.mma_header import MmaFunction, fragment_name, mma_functions
from nvptxgen.judge.formats import Format, exact
from nvptxgen.loader.load import load
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.model.fragment import Arrangement, Fragment
from nvptxgen.model.release import Model
from nvptxgen.model.targets import Sm
from nvptxgen.numerics.cpu import run_on_cpu
from nvptxgen.numerics.job import Job
from nvptxgen.numerics.sources import headers
from nvptxgen.toolchain.tools import Tools

Floats = NDArray[np.float32]

_CHIPS = {"V100": 70, "A100": 80, "A2": 86, "Ada": 89, "L40S": 89, "H100": 90, "H200": 90}
_CHIPS |= {"B200": 100}
_OF_WGMMA = "recorded with wgmma, which the header does not have"
# Product number i of an execution is row i of A times column i of B, and lands on D's diagonal.
_PER_EXECUTION = 8
_KERNEL = """
KERNEL {kernel}(const char *in, char *out) {{
  {a} a; {b} b; {c} c;
  for (int i = 0; i < {count}; ++i, in += {a_size} + {b_size} + {c_size}, out += {c_size}) {{
    load_fragment(a, in, {k});
    load_fragment(b, in + {a_size}, {k}, storage::column_major);
    load_fragment(c, in + {a_size} + {b_size}, {n});
    {function}(c, a, b, c);
    store_fragment(out, c, {n});
  }}
}}
"""


class Score(NamedTuple):
    name: str
    exact: int
    total: int
    excuse: str
    """Why the set need not be exact."""


def _floats(path: Path, base: int) -> Floats:
    """A file of the bits of floats, with a row for each line."""
    try:
        rows = [
            [int(word, base) for word in line.split()] for line in path.read_text().splitlines()
        ]
        return np.array(list(filter(None, rows)), np.uint32).view(np.float32)
    except (ValueError, OverflowError) as error:
        raise UserError(f"{path} is not a table of floats: {error}") from None


def _encoded(values: Floats, fragment: Fragment) -> NDArray[np.uint8]:
    """Encodes values as a fragment's elements. An f16 is rounded, as it was for the recording."""
    if fragment.bits == 32:
        return values.view(np.uint8)
    if fragment.element == "f16":
        return values.astype(np.float16).view(np.uint8)
    type_ = Format(fragment.bits, fragment.encoding)
    distinct, places = np.unique(values.view(np.uint32), return_inverse=True)
    codes = [type_.code(exact(float(value))) for value in distinct.view(np.float32)]
    return np.array(codes, f"u{fragment.bits // 8}")[places].reshape(values.shape).view(np.uint8)


def _function(model: Model, inputs: str, result: str, chip: Sm) -> MmaFunction:
    """The chip's dense mma on these types with the largest K, from which its WMMA is built."""
    fitting = [
        function
        for function in mma_functions(model.near_entries)
        if function.is_emulated and function.is_on_floats and function.isa_gate.sms[0] <= chip
        if [each.element for each in function.entry.fragments] == [result, inputs, inputs, result]
        if function.entry.fragments[1].arrangement is not Arrangement.SPARSE
    ]
    if not fitting:
        raise UserError(f"the header has no mma from {inputs} to {result} for {chip}")
    return max(fitting, key=lambda function: function.entry.fragments[1].shape.k)


def _is_of_wgmma(chip: Sm, a: Fragment, d: Fragment) -> bool:
    return (chip, a.bits, d.bits) == (Sm(_CHIPS["H100"]), 8, 32)


def _job(model: Model, results: Path) -> tuple[Job, Fragment, Floats, str]:
    """The job for one file of results, with its output fragment, expected values and excuse."""
    folder, card = results.parent, results.parent.parent.name
    if card not in _CHIPS:
        raise unknown("GPU", card, _CHIPS)
    types = [name.lower().replace("fp", "f") for name in (folder.name, results.stem[-4:])]
    chip = Sm(_CHIPS[card])
    function = _function(model, types[0], types[1], chip)
    _, a, b, c = function.entry.fragments
    x, y = (_floats(folder / f"{side}_{card}_{folder.name}.txt", 16) for side in "ab")
    z, expected = _floats(folder / f"c_{card}_fp32.txt", 2), _floats(results, 2)
    if _is_of_wgmma(chip, a, c):
        z = np.zeros_like(z)  # The program that recorded the wgmma results did not use C.
    if not len(x) == len(y) == len(z) == len(expected) or not len(x) or len(x) % _PER_EXECUTION:
        raise UserError(
            f"{results} has {len(expected)} lines, and its A, B and C have {len(x)}, {len(y)} and "
            f"{len(z)}; all must have the same multiple of {_PER_EXECUTION}"
        )
    (m, n, k), count, diagonal = a.shape, len(x) // _PER_EXECUTION, range(_PER_EXECUTION)
    rows, columns, sums = (
        np.zeros((count, *size), np.float32) for size in ((m, k), (n, k), (m, n))
    )
    rows[:, diagonal, : x.shape[1]] = x.reshape(count, _PER_EXECUTION, -1)
    columns[:, diagonal, : y.shape[1]] = y.reshape(count, _PER_EXECUTION, -1)
    sums[:, diagonal, diagonal] = z.reshape(count, _PER_EXECUTION)
    parts = [_encoded(*pair).reshape(count, -1) for pair in ((rows, a), (columns, b), (sums, c))]
    kernel = f"products_{function.name}_{count}"
    source = _KERNEL.format(
        kernel=kernel,
        function=function.name,
        count=count,
        k=k,
        n=n,
        **{f.matrix: fragment_name(f) for f in (a, b, c)},
        **{f"{matrix}_size": part.shape[1] for matrix, part in zip("abc", parts, strict=True)},
    )
    name, data = f"{card} {types[0]} to {types[1]}", np.hstack(parts).tobytes()
    job = Job(name, kernel, source, function.isa_gate, data, parts[2].size, _unjudged, chip=chip)
    return job, c, expected.ravel(), _OF_WGMMA if _is_of_wgmma(chip, a, c) else ""


def _unjudged(_: bytes) -> str:
    return "this job is scored, and has no verdict"


def dot_product_scores(folder: Path) -> Iterator[Score]:
    """A score for each file of results in the set's `model_validation` folder."""
    model = load()
    sets = [_job(model, path) for path in sorted(folder.glob("*/*/d_*.txt"))]
    executions = run_on_cpu(Tools(), headers(model), [job for job, *_ in sets])
    for job, d, expected, excuse in sets:
        if problem := executions[job].error or executions[job].skipped:
            raise UserError(f"{job.name}: {problem}")
        whole = np.frombuffer(executions[job].output, f"<f{d.bits // 8}").reshape(-1, *d.size)
        actual = whole.diagonal(axis1=1, axis2=2).astype(np.float32).ravel()
        same = np.count_nonzero(actual.view(np.uint32) == expected.view(np.uint32))
        yield Score(job.name, int(same), len(expected), excuse)
