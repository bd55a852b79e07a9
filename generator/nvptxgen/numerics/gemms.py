"""The warp-level GEMM cases of the spec, as jobs."""

from collections.abc import Iterator
from dataclasses import replace
from zlib import crc32

import numpy as np

from nvptxgen.emit.headers.mma_header import MmaFunction, fragment_name, mma_functions
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.model.fragment import Arrangement
from nvptxgen.model.layout import holders
from nvptxgen.model.programs import Gemm, OperandLayout
from nvptxgen.model.release import Model
from nvptxgen.model.targets import Sm
from nvptxgen.model.tensor_cores import Summation
from nvptxgen.numerics.elements import (
    first_mismatch,
    pack,
    random_operand,
    reference,
    rounding_operand,
    unpack_result,
)
from nvptxgen.numerics.job import Job
from nvptxgen.numerics.sums import rounded_product
from nvptxgen.render import render_part

KERNELS = "numerics/kernels.cpp"
_ROW_BITS = 128  # The size of the row that ldmatrix loads from each address.
_SHARED_BITS = 48 * 1024 * 8


def gemm_jobs(model: Model, chip: Sm | None = None) -> Iterator[Job]:
    """A job with exact sums for each GEMM, and a second whose sums round for each float GEMM."""
    cores = model.tensor_cores
    chip = chip or cores.default_sm
    by_name = {function.entry.name: function for function in mma_functions(model.near_entries)}
    for gemm in model.gemms:
        if gemm.mma not in by_name:
            raise unknown(
                f"mma.sync in LLVM {model.release.number},", gemm.mma, by_name, gemm.source
            )
        _refuse_misfit(gemm, function := by_name[gemm.mma])
        yield replace(_job(gemm, function, None), chip=chip)
        if function.is_on_floats:
            d, a, *_ = function.entry.fragments
            job = _job(gemm, function, cores.summation(d, a, chip))
            borrowing = cores.borrowing(d, a, chip)
            yield replace(job, name=f"{job.name} (rounding)", chip=chip, borrowing=borrowing)


def _refuse_misfit(gemm: Gemm, function: MmaFunction) -> None:
    if function.moves_tiles or function.entry.fragments[1].arrangement is not Arrangement.DENSE:
        raise UserError("the kernel takes a dense mma.sync", gemm.source)
    d, a, _, c = function.entry.fragments
    block, (rows, columns) = gemm.block, gemm.warp
    is_congruous = gemm.layout is OperandLayout.CONGRUOUS
    along_rows = (block.m, block.n) if is_congruous else (block.k,)
    is_panel_legal = gemm.panel * a.bits in (256, 512, 1024)
    does_panel_divide = not any(length % gemm.panel for length in along_rows)
    demands = {
        "K of the instruction to be 128 bits": a.shape.k * a.bits == _ROW_BITS,
        "C and D to be of one 32-bit type": c.element == d.element and d.bits == 32,
        "16-bit elements for a congruous layout": a.bits == 16 or not is_congruous,
        "warp tiles that are multiples of 16 and divide the block": not (
            rows % 16 or columns % 16 or block.m % rows or block.n % columns or block.k % a.shape.k
        ),
        "a panel of 32, 64 or 128 bytes that divides the block": (
            is_panel_legal and does_panel_divide
        ),
        "a block that fits in 48 KB": (block.m + block.n) * block.k * a.bits <= _SHARED_BITS,
    }
    for demand, is_met in demands.items():
        if not is_met:
            raise UserError(f"the kernel needs {demand}", gemm.source)


def _job(gemm: Gemm, function: MmaFunction, summation: Summation | None) -> Job:
    """A GEMM's job.

    Its inputs make the sums round if a `summation` is given, and are otherwise exact.
    """
    d, a, b, c = function.entry.fragments
    block, is_congruous = gemm.block, gemm.layout is OperandLayout.CONGRUOUS
    sizes = (block, (*gemm.warp, block.k), a.shape)
    name = "_".join([gemm.layout, a.element, *("x".join(map(str, size)) for size in sizes)])
    rng = np.random.default_rng(crc32(name.encode()))
    operand = rounding_operand if summation else random_operand
    x, y, z = (operand(rng, f, block.of(f.matrix)) for f in (a, b, c))
    lanes = {at: lane for at, lane, _ in holders(d)}

    def mismatch(output: bytes) -> str | None:
        if summation:
            expected = rounded_product(x, y, z, a.shape.k, summation)
        else:
            expected = reference(x, y, z, function.opcode, a.shape.k, not d.encoding.exponent)
        if not (found := first_mismatch(expected, unpack_result(output, d).reshape(z.shape))):
            return None
        row, column, values = found
        return f"D[{row}][{column}], in lane {lanes[row % d.shape.m, column % d.shape.n]}: {values}"

    source = render_part(
        KERNELS,
        "gemm",
        name=name,
        gemm=gemm,
        mma=function.name,
        types=[fragment_name(fragment) for fragment in (a, b, c)],
        is_congruous=is_congruous,
        panel_chunks=gemm.panel * a.bits // _ROW_BITS,
    )
    data = pack(x.T if is_congruous else x, a) + pack(y if is_congruous else y.T, b) + pack(z, c)
    return Job(
        name,
        name,
        source,
        function.isa_gate,
        data,
        z.size * 4,
        mismatch,
        must_avoid_bank_conflicts=True,
    )
