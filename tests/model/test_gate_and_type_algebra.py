"""Properties of gates, feature strings and type strings."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nvptxgen.loader.load import load
from nvptxgen.loader.nodes import Text
from nvptxgen.loader.targets import read_gate
from nvptxgen.model.ctype import CType, Prototype
from nvptxgen.model.errors import Location, UserError
from nvptxgen.model.features import feature_string, parse_features
from nvptxgen.model.gate_words import describe, gate_words, parse_condition, parse_description
from nvptxgen.model.targets import Ptx, Sm, Target
from nvptxgen.probe.bisect import midpoints, regions
from nvptxgen.toolchain.tables import TableReader
from nvptxgen.toolchain.tools import Tools
from support import llvm_file

pytestmark = pytest.mark.quick

MODEL = load()
GRID = MODEL.release.grid
HERE = Location("test", 1)

sms, ptxs = st.sampled_from(GRID.sms), st.sampled_from(GRID.ptxs)
versions = st.one_of(sms, ptxs)
simple_gates = st.one_of(
    versions.map(lambda version: parse_condition(GRID, str(version))),
    st.builds(GRID.box, st.sets(sms), st.sets(ptxs)),
)
gates = st.recursive(
    simple_gates,
    lambda inner: st.one_of(
        st.builds(lambda a, b: a & b, inner, inner),
        st.builds(lambda a, b: a | b, inner, inner),
        st.builds(lambda a, b: a - b, inner, inner),
    ),
    max_leaves=5,
)
withins = st.sampled_from([GRID.all_pairs, GRID.valid, MODEL.release.known, MODEL.release.targets])


@given(gates, gates)
def test_gates_behave_as_sets_of_targets(a, b):
    assert set(a & b) == set(a) & set(b)
    assert set(a | b) == set(a) | set(b)
    assert set(a - b) == set(a) - set(b)
    assert a.lowest() == min(a, default=None) and len(a) == len(set(a))
    assert GRID.of(a) == a and all(target in a for target in a)


@given(gates)
def test_a_gate_holds_only_targets_that_exist(gate):
    def exists(sm, ptx):
        is_renamed = sm in GRID.renamed and ptx >= GRID.first_ptx[GRID.renamed[sm]]
        return ptx >= GRID.first_ptx[sm] and not is_renamed

    assert set(gate) == {pair for pair in gate.written if exists(*pair)}
    assert bool(gate) == bool(set(gate)) and set(gate.sms) == {target.sm for target in gate}


def test_a_builtin_is_not_allowed_on_a_pair_that_is_no_target():
    (redux,) = MODEL.select(["__nvvm_redux_sync_add"])
    for gate in (redux.isa_gate, redux.table_gate.accepts):
        assert Target(Sm(120), Ptx(70)) not in gate and Target(Sm(120), Ptx(87)) in gate


def test_gates_with_the_same_targets_are_equal_and_keep_their_own_words():
    alone = parse_condition(GRID, "sm_80")
    both = alone & parse_condition(GRID, "ptx70")
    assert alone == both and hash(alone) == hash(both)
    assert (describe(alone), describe(both)) == ("sm_80+", "sm_80+ with ptx70+")
    features = {MODEL.release.table_gate(gate).features for gate in (alone, both)}
    assert len(features) == 2


@given(gates, withins)
def test_a_gate_reads_back_from_its_words(gate, within):
    read = GRID.nowhere
    for alternative in gate_words(gate, within):
        box = GRID.everywhere
        for word in alternative:
            box &= parse_condition(GRID, word)
        read |= box
    assert set(read.written) & set(within) == set(gate.written) & set(within)
    assert parse_description(GRID, describe(gate, within)).written == read.written


@given(gates.filter(bool))
def test_a_gate_reads_back_from_its_feature_string(gate):
    read = parse_features(feature_string(gate.boxes(GRID.all_pairs), True), GRID)
    assert read.written == gate.written


@given(st.text("()|,smptx_0789a ", max_size=30), st.booleans())
def test_any_other_feature_string_gives_a_gate_or_a_clear_error(text, parentheses):
    try:
        assert not parse_features(text, GRID, parentheses) - GRID.everywhere
    except UserError as error:
        assert error.cause.startswith("bad feature string")


@given(gates, gates)
def test_an_answer_holds_on_the_untried_targets_between_two_that_agree_on_one_sm(tried, targets):
    rows = {sm: (tried & targets).ptxs_of(sm) for sm in (tried & targets).sms}
    between = [t for t in targets if t.sm in rows and rows[t.sm][0] < t.ptx < rows[t.sm][-1]]
    found = regions(dict.fromkeys(tried, "yes"), targets).get("yes", ())
    assert set(found) == {*tried, *between}
    assert set(midpoints({target: target for target in tried}, targets)) <= {*between} - {*tried}


def test_sm_numbers_are_not_a_line():
    def holds(words, sm):
        gate = read_gate(GRID, [Text(words, HERE)], HERE)
        return Target(Sm.parse(sm), Ptx(94)) in gate

    assert holds("sm_90", "100a") and holds("sm_100f", "103a") and holds("sm_101f", "110a")
    assert not any([holds("sm_90a", "100a"), holds("sm_100f", "103"), holds("sm_100f", "120f")])
    assert not any([holds("sm_103f", "100a"), holds("sm_100f", "101a")])
    assert Target(Sm(101), Ptx(90)) not in GRID.valid


def test_an_upper_bound_is_described():
    (shfl,) = MODEL.select(["__nvvm_shfl_up_i32"])
    assert describe(shfl.isa_gate) == "sm_30..sm_62, or sm_70+ with up to ptx63"


codes = "b c Sc Uc s Us i Ui Li ULi LLi ULLi Zi UZi Wi UWi z h x y f d".split()  # noqa: SIM905
qualifiers = st.sampled_from([(), ("C",), ("D",)])
pointers = st.sampled_from(["*", "*1", "*3"])
values = st.builds(CType, st.sampled_from(codes), st.sampled_from([0, 0, 2, 4]), st.booleans()).map(
    lambda t: CType(t.code, t.lanes, t.ext_vector and bool(t.lanes))
)
types = st.one_of(
    values,
    st.builds(lambda t, q, p: t.suffixed(*q, "*" if t.lanes else p), values, qualifiers, pointers),
    st.just(CType("Ii")),
)
prototypes = st.builds(Prototype, values, st.lists(types, max_size=5).map(tuple), st.booleans())


@given(prototypes)
def test_a_prototype_reads_back_from_its_type_string(prototype):
    assert Prototype.parse(prototype.encoded) == prototype


@given(st.text("VEIULZWvicsfd*CD.0123Q ", max_size=12))
def test_any_other_type_string_reads_back_or_gives_a_clear_error(text):
    try:
        assert Prototype.parse(text).encoded == text
    except UserError as error:
        assert error.cause.startswith("cannot read the type string")


def test_tablegen_encodes_prototypes_as_we_do():
    drawn = []
    given(prototypes)(lambda prototype: drawn.append(prototype))()
    text = 'include "clang/Basic/BuiltinsBase.td"\n' + "".join(
        f'def b{i} : TargetBuiltin {{ let Spellings = ["b{i}"]; let Prototype = "{p.tablegen}"; }}'
        for i, p in enumerate(drawn)
    )
    reader = TableReader(Tools(llvm_bin=llvm_file(22, "bin/clang-tblgen").parent), ())
    rows = reader.read(Path("random.td"), text).rows
    assert [rows[f"b{i}"].type for i in range(len(drawn))] == [p.encoded for p in drawn]
