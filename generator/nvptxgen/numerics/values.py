"""Jobs that run each exact instruction on the inputs that are used to check constant folding."""

from collections.abc import Iterator
from functools import partial

from nvptxgen.judge.evaluator import Evaluator
from nvptxgen.judge.folding import evaluator_of, unsigned
from nvptxgen.judge.vectors import vectors
from nvptxgen.model.release import Model
from nvptxgen.numerics.gemms import KERNELS
from nvptxgen.numerics.job import Job
from nvptxgen.probe.calls import Call, typedefs
from nvptxgen.render import render_part

WORD = 8
"""The bytes that an argument or a result takes in a buffer, whatever its type."""


def value_jobs(model: Model) -> Iterator[Job]:
    for builtin in model.builtins:
        (call, *_), variant = Call.each(builtin), builtin.variants[0]
        gate = variant.sound & builtin.accepted
        evaluator = evaluator_of(builtin, variant, model.encodings)
        if evaluator and gate & model.release.targets:
            rows, kernel = vectors(evaluator), f"values{builtin.name}"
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
                partial(_mismatch, evaluator),
            )


def _mismatch(evaluator: Evaluator, output: bytes) -> str | None:
    for index, row in enumerate(vectors(evaluator)):
        bits = int.from_bytes(output[index * WORD : (index + 1) * WORD], "little")
        if not evaluator.accepts(row, bits):
            return f"{evaluator.show(row, bits)}; MPFR gives {evaluator.show(row)}"
    return None
