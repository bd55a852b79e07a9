"""Writes the IR probe of an LLVM atomic operation with one order, scope and address space."""

from nvptxgen.model.atomics import AtomicCase
from nvptxgen.model.probe import Language, Probe
from nvptxgen.model.release import Style
from nvptxgen.probe.ir import order_on_failure
from nvptxgen.render import render_part

TEMPLATE = "probes/atomics"


def atomic_probe(case: AtomicCase, style: Style) -> Probe:
    source = render_part(
        TEMPLATE,
        "probe",
        case=case,
        typed_pointers=style.typed_pointers,
        order_on_failure=order_on_failure,
    )
    return Probe(case.function, source, language=Language.IR)
