"""The source files from which jobs are built, for the CPU and for a GPU alike."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from nvptxgen.emit.headers.mma_header import header_texts
from nvptxgen.model.release import Model
from nvptxgen.numerics.gemms import KERNELS
from nvptxgen.numerics.job import Job
from nvptxgen.render import render_part, verbatim


def headers(model: Model) -> dict[str, str]:
    return header_texts(model, "nvptxgen run") | {"kernels.h": verbatim("numerics/kernels.h")}


def write_headers(texts: Mapping[str, str], folder: Path) -> None:
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")


def program(jobs: Sequence[Job]) -> str:
    return render_part(
        KERNELS, "program", jobs=jobs, kernels=dict.fromkeys(job.kernel for job in jobs)
    )
