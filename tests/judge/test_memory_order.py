"""Which sequences of PTX give an atomic operation its order, by the ISA's memory model."""

import pytest

from nvptxgen import load
from nvptxgen.judge.atomics import AtomicReference, wrongly_ordered
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.ordering import weaker_than_its_lowering
from nvptxgen.model.atomics import AtomicCase
from nvptxgen.probe.code import Code
from support import write

pytestmark = pytest.mark.quick
ADD, LOAD, STORE = "add.u32 r, [p], v", "b32 r, [p]", "b32 [p], v"


@pytest.mark.parametrize(
    ("name", "order", "scope", "space", "lines", "cause"),
    [
        ("atomicrmw.add", "monotonic", "device", "global", f"atom.{ADD}", None),
        ("atomicrmw.add", "monotonic", "", "global", f"atom.{ADD}", "narrower-scope"),
        ("atomicrmw.add", "monotonic", "", "shared", f"atom.{ADD}", None),
        ("atomicrmw.add", "monotonic", "device", "global", "atom.xor.b32 r, [p], v", "value"),
        ("atomicrmw.add", "monotonic", "block", "global", "ld.b32 r, [p]; add.u32 o, r, v; st.b32 [p], o", "weaker-order"),
        ("atomicrmw.add", "seq_cst", "", "local", "ld.b32 r, [p]; add.u32 o, r, v; st.b32 [p], o", None),
        ("atomicrmw.add", "release", "", "global", f"atom.release.sys.{ADD}", None),
        ("atomicrmw.add", "release", "", "global", f"fence.acq_rel.sys; atom.sys.{ADD}", None),
        ("atomicrmw.add", "release", "", "global", f"atom.sys.{ADD}; fence.acq_rel.sys", "weaker-order"),
        ("atomicrmw.add", "release", "", "global", f"fence.acq_rel.gpu; atom.sys.{ADD}", "narrower-scope"),
        ("atomicrmw.add", "acquire", "device", "global", f"atom.{ADD}; membar.gl", None),
        ("atomicrmw.add", "acq_rel", "device", "global", f"atom.acquire.{ADD}", "weaker-order"),
        ("atomicrmw.add", "seq_cst", "device", "global", f"atom.acq_rel.{ADD}", "weaker-order"),
        ("atomicrmw.add", "seq_cst", "device", "global", f"fence.sc.gpu; atom.acquire.{ADD}", None),
        ("load", "monotonic", "", "global", f"ld.volatile.{LOAD}", None),
        ("load", "monotonic", "block", "global", f"ld.{LOAD}", "weaker-order"),
        ("load", "seq_cst", "", "global", f"fence.sc.sys; ld.relaxed.sys.{LOAD}", "weaker-order"),
        ("store", "monotonic", "", "global", f"st.volatile.{STORE}", None),
        ("store", "seq_cst", "", "global", f"fence.sc.sys; st.relaxed.sys.{STORE}", None),
        ("fence", "acquire", "block", "generic", "fence.acquire.cta", None),
        ("fence", "acq_rel", "block", "generic", "fence.acquire.cta", "weaker-order"),
        ("fence", "seq_cst", "device", "generic", "membar.cta", "narrower-scope"),
    ],
)  # fmt: skip
def test_what_gives_an_order(model, name, order, scope, space, lines, cause):
    (operation,) = (each for each in model.atomic_operations if each.name == name)
    (place,) = (each for each in operation.spaces if each.name == space)
    result = "" if name in ("store", "fence") else "(.reg .b32 r)"
    code = Code(f".func {result} f(.reg .b64 p, .reg .b32 v, .reg .b32 o) {{ {lines}; ret; }}")
    reference = AtomicReference.of(AtomicCase(operation, order, scope, place))
    fault = wrongly_ordered(Judge(model.encodings), reference, code)
    assert (fault and fault.cause) == cause


@pytest.mark.parametrize(
    ("fence", "is_enough"),
    [("fence.acq_rel.sys", True), ("fence.release.sys", False), ("fence.acq_rel.cta", False)],
)
def test_a_builtin_acquires_only_by_a_fence_of_that_order_and_scope(fence, is_enough):
    lower = "{as: atomicrmw, op: add, order: acquire, scope: system}"
    entry = f"{{name: __x, returns: u32, args: [u32*, u32], ptx: atom.sys.add.u32, lower: {lower}}}"
    model = load(overlays=[write("x.yaml", f"format: 2\nbuiltins: [{entry}]")])
    (builtin,) = (each for each in model.builtins if each.name == "__x")
    code = Code(f".func f() {{ atom.sys.{ADD}; {fence}; ret; }}")
    assert (weaker_than_its_lowering(builtin.variants[0], code.function) is None) == is_enough
