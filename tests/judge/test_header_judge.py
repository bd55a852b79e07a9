"""The parts of the header audit that need no compiler."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nvptxgen.judge.evaluator import FloatUnit
from nvptxgen.judge.header_experiments import reference_for
from nvptxgen.judge.ideal_floats import IdealFloatUnit
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.results import Result
from nvptxgen.model.overload import Overload
from nvptxgen.model.signature import Element, Parameter, ValueType
from nvptxgen.model.stages import Stage
from nvptxgen.probe.code import Code, PtxFile
from nvptxgen.probe.header_calls import HeaderCall
from nvptxgen.ptx.opcode import Opcode
from nvptxgen.ptx.packed import packed_function

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("opcode", "sources", "value"),
    [
        ("vadd4.s32.s32.s32.sat", (0x7F80_01FF, 0x01FF_01FF, 0), 0x7F80_02FE),
        ("vsub2.u32.u32.u32.sat", (0x0001_0005, 0x0002_0003, 0), 0x0000_0002),
        ("vavrg2.s32.s32.s32", (0xFFFF_0001, 0x0000_0002, 0), 0xFFFF_0002),
        ("vabsdiff4.u32.u32.u32.add", (0x00FF_0102, 0xFF00_0201, 7), 519),
        ("vset4.s32.s32.lt", (0x80_00_01_FF, 0x7F_00_00_00, 0), 0x01_00_00_01),
        ("max.relu.s16x2", (0xFFFE_0003, 0xFFFD_8000), 0x0000_0003),
        ("add.u16x2", (0x0001_FFFF, 0x0001_0001), 0x0002_0000),
    ],
)
def test_packed_integers(opcode, sources, value):
    assert packed_function(Opcode.parse(opcode))(*sources) == value


@given(
    operation=st.sampled_from([("add", 2), ("mul", 2), ("div", 2), ("fma", 3), ("sqrt", 1), ("rcp", 1)]),
    rounding=st.sampled_from(["rn", "rz", "rm", "rp"]),
    bits=st.sampled_from([32, 64]),
    words=st.lists(st.integers(0, 2**64 - 1), min_size=3, max_size=3),
)  # fmt: skip
def test_the_quick_floats_are_the_evaluators(model, operation, rounding, bits, words):
    opcode = Opcode.parse(f"{operation[0]}.{rounding}.f{bits}")
    sources = [word % 2**bits for word in words[: operation[1]]]
    quick, exact = IdealFloatUnit(model.encodings), FloatUnit(model.encodings)
    assert quick(opcode)(*sources) == exact(opcode)(*sources)


def code(lines):
    head = ".func (.param .b32 out) f(.param .b64 in) { ld.param.b64 p, [in];"
    return Code(f"{head} {lines}; st.param.b32 [out], r; ret; }}")


@pytest.mark.parametrize(
    ("witness", "ours", "verdict"),
    [
        ("ld.global.cg.u32 r, [p]", "ld.cg.v2.b16 {a, b}, [p]; mov.b32 r, {a, b}", "passes"),
        ("cp.async.commit_group; cp.async.wait_group 0; mov.b32 r, 0", "cp.async.wait_group 0; cp.async.commit_group; mov.b32 r, 0", "other-instruction"),
        ("ld.global.cg.u32 r, [p]", "ld.global.ca.u32 r, [p]", "other-instruction"),
        ("ld.cg.u32 r, [p]", "ld.cg.b16 a, [p]; ld.b16 b, [p+2]; mov.b32 r, {a, b}", "other-instruction"),
        ("ld.global.nc.u32 r, [p]", "ld.u32 r, [p+4]", "value"),
        ("ld.u32 r, [p]", "ld.u32 r, [p]; st.u32 [p+8], r", "value"),
        ("atom.add.u32 r, [p], 1", "atom.relaxed.gpu.add.s32 r, [p], 1", "passes"),
        ("atom.add.u32 r, [p], 1", "atom.cta.add.u32 r, [p], 1", "other-instruction"),
        ("atom.add.u32 r, [p], 1", "ld.u32 r, [p]; add.u32 n, r, 1; st.u32 [p], n", "other-instruction"),
        ("atom.add.u32 r, [p], 1", "fence.sc.sys; atom.add.u32 r, [p], 1", "stronger"),
        ("atom.add.u32 r, [p], 1", "atom.sys.add.u32 r, [p], 2", "value"),
        ("atom.add.u32 r, [p], 1", "ld.relaxed.sys.u32 n, [p]; atom.add.u32 r, [p], 1", "stronger"),
        ("atom.add.u32 n, [p], 1; mov.b32 r, 0", "red.add.u32 [p], 1; mov.b32 r, 0", "other-instruction"),
        ("atom.add.u32 r, [p], 0", "ld.u32 n, [p]; atom.sys.cas.b32 r, [p], n, n", "loop"),
        ("ld.relaxed.gpu.b32 r, [p]", "ld.relaxed.gpu.v2.b16 {a, b}, [p]; mov.b32 r, {a, b}", "other-instruction"),
        ("membar.gl; mov.b32 r, 0", "fence.sc.gpu; mov.b32 r, 0", "passes"),
        ("membar.gl; mov.b32 r, 0", "fence.acq_rel.gpu; mov.b32 r, 0", "other-instruction"),
        ("bar.sync 0; mov.b32 r, 0", "bar.sync 1; mov.b32 r, 0", "value"),
        ("bar.sync 0; mov.b32 r, 0", "mov.b32 r, 0", "other-instruction"),
        ("mov.b32 r, 1", "unheard.b32 r, 1", "the interpreter does not know unheard.b32"),
        ("div.u32 r, 1, 0", "mov.b32 r, 0", "the ISA leaves its result open on all the inputs"),
    ],
)  # fmt: skip
def test_what_counts_as_a_difference(model, witness, ours, verdict):
    word = ValueType("int", Element.SIGNED, 4)
    (call,) = HeaderCall.each(Overload("f", word, (Parameter("p", word.pointer),), "f.h"))
    judge = Judge(model.encodings)
    reference = reference_for(judge, model.header_rules, call, code(witness), code(ours))
    result = Result.of(Stage.WRAPPER, lambda: judge.beside_a_compiler(reference, code(ours)))
    assert (result.fault.cause if result.fault else result.unjudged or "passes") == verdict


def test_a_probe_takes_with_it_only_what_it_needs():
    file = PtxFile(
        ".version 8.0\n.extern .func lacking();\n.func helper();\n.global .b8 table[1] = {1};\n"
        ".visible .func one() { call helper; }\n.visible .func two() { call lacking; }\n"
        ".func helper() { ld.u8 %r1, [table]; }\n"
    )
    assert file.needed_by("one") == ["one", "helper", "table"] and file.name_at(6) == "two"
    callees = [tuple(file.texts[n] for n in file.needed_by(name)[1:]) for name in ("one", "two")]
    assert [Code("", "", each).undefined for each in callees] == [set(), {"lacking"}]
