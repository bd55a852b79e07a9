"""Jobs that take matrices through WMMA's loads, mma and store. Only a GPU can run them."""

from collections.abc import Iterator, Sequence
from zlib import crc32

import numpy as np

from nvptxgen.model.builtin import Builtin, WmmaRole
from nvptxgen.model.fragment import Fragment
from nvptxgen.model.release import Model
from nvptxgen.model.variant import Variant
from nvptxgen.numerics.elements import (
    Matrix,
    first_mismatch,
    pack,
    random_operand,
    reference,
    unpack_result,
)
from nvptxgen.numerics.gemms import KERNELS
from nvptxgen.numerics.job import Job
from nvptxgen.render import render_part

_STRIDE_BITS = 128  # A leading dimension must be a multiple of this.
_SLOT_BYTES = 2048  # Room for any one matrix, and aligned as WMMA demands.


def wmma_jobs(model: Model) -> Iterator[Job]:
    movers = {
        (f.matrix, f.shape, f.element): builtin
        for builtin in model.builtins
        if builtin.wmma_role in (WmmaRole.LOAD, WmmaRole.STORE)
        for f in builtin.fragments
    }
    for builtin in model.builtins:
        if builtin.wmma_role is not WmmaRole.MMA:
            continue
        keys = [(f.matrix, f.shape, f.element) for f in builtin.fragments]
        if not all(key in movers for key in keys):
            continue
        for variant in builtin.variants:
            # Skip saturating float variants, whose instruction was removed in PTX 6.5.
            if variant.isa_gate == builtin.isa_gate:
                for by_column in (0, 1):
                    yield _job(builtin, variant, [movers[key] for key in keys], by_column)


def _stored(values: Matrix, fragment: Fragment, by_column: int) -> Matrix:
    """A matrix as it lies in memory, with each line padded to a legal stride."""
    lines = values.T if by_column else values
    return np.pad(lines, ((0, 0), (0, -lines.shape[1] % (_STRIDE_BITS // fragment.bits))))


def _job(mma: Builtin, variant: Variant, movers: Sequence[Builtin], accumulator_layout: int) -> Job:
    d, a, b, c = mma.fragments
    name = "_".join(map(str, [mma.name.lstrip("_"), *variant.constants, accumulator_layout]))
    rng = np.random.default_rng(crc32(name.encode()))
    x, y, z = (random_operand(rng, f, f.size) for f in (a, b, c))
    expected = reference(x, y, z, variant.opcode or "", a.shape.k, not d.encoding.exponent)
    layouts = (accumulator_layout, *divmod(variant.constants[0], 2), accumulator_layout)
    stored = [
        _stored(*each) for each in zip((expected, x, y, z), mma.fragments, layouts, strict=True)
    ]

    def mismatch(output: bytes) -> str | None:
        actual = unpack_result(output, d).reshape(stored[0].shape)
        found = first_mismatch(expected, actual.T if accumulator_layout else actual)
        return found and f"D[{found[0]}][{found[1]}], whose lane WMMA keeps hidden: {found[2]}"

    source = render_part(
        KERNELS,
        "wmma",
        name=name,
        mma=mma,
        constants=variant.constants,
        moves=list(zip(mma.params, movers, (s.shape[1] for s in stored), layouts, strict=False)),
        slot=_SLOT_BYTES,
    )
    data = b"".join(
        pack(s, f).ljust(_SLOT_BYTES, b"\0") for s, f in zip(stored[1:], (a, b, c), strict=True)
    )
    gate = variant.isa_gate & mma.accepted
    return Job(name, name, source, gate, data, stored[0].size * d.bits // 8, mismatch)
