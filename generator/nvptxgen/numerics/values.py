"""Runs each exact instruction on the vectors on which constant folding is judged."""

from collections.abc import Iterator
from functools import partial

from nvptxgen.emit.calls import Call, typedefs
from nvptxgen.emit.render import render_part
from nvptxgen.meaning.evaluator import Instruction
from nvptxgen.meaning.folding import instruction_of, unsigned
from nvptxgen.meaning.vectors import vectors
from nvptxgen.model.release import Model
from nvptxgen.numerics.gemms import KERNELS
from nvptxgen.numerics.job import Job

WORD = 8
"""Bytes to an argument and to a result, whatever its type."""


def value_jobs(model: Model) -> Iterator[Job]:
    for builtin in model.builtins:
        (call, *_), variant = Call.each(builtin), builtin.variants[0]
        gate = variant.sound & builtin.table_gate.accepts
        instruction = instruction_of(builtin, variant, model.encodings)
        if instruction and gate & model.release.targets:
            rows, kernel = vectors(instruction), f"values{builtin.name}"
            source = render_part(
                KERNELS,
                "values",
                name=kernel,
                call=call,
                count=len(rows),
                typedefs=typedefs([call]),
                unsigned=unsigned,
            )
            data = b"".join(word.to_bytes(WORD, "little") for row in rows for word in row)
            yield Job(
                builtin.name,
                kernel,
                source,
                gate,
                data,
                WORD * len(rows),
                partial(_mismatch, instruction),
            )


def _mismatch(instruction: Instruction, output: bytes) -> str | None:
    for index, row in enumerate(vectors(instruction)):
        bits = int.from_bytes(output[index * WORD : (index + 1) * WORD], "little")
        if not instruction.accepts(row, bits):
            return f"{instruction.show(row, bits)}; MPFR gives {instruction.show(row)}"
    return None
