"""Properties of name patterns and regions. test_gate_and_type_algebra.py has type and feature strings."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nvptxgen.authorship import checksum_of_words
from nvptxgen.fork.source import Conflict, Source, region_text
from nvptxgen.loader.nodes import Text
from nvptxgen.loader.vocabulary import Vocabulary, pattern_pieces
from nvptxgen.model.errors import Location, UserError
from nvptxgen.model.globs import alternatives, glob_regex

pytestmark = pytest.mark.quick

HERE = Location("test", 1)
words = st.text("abc_1", min_size=1, max_size=4)
bodies = st.lists(st.text('ab {}/*"é', max_size=9), min_size=1).map(
    lambda lines: "x" + "\n".join(lines) + "\n"
)
surroundings = st.lists(st.sampled_from(["int a;\n", "// note\n", "\n"])).map("".join)


@given(st.text("ab._{}", max_size=14))
def test_a_name_pattern_reads_back_or_gives_a_clear_error(pattern):
    try:
        pieces = pattern_pieces(pattern)
    except UserError as error:
        assert error.cause.startswith("unmatched")
        return
    printed = (
        text.replace("{", "{{").replace("}", "}}") if axis is None else f"{text}{{{axis}}}"
        for text, axis in pieces
    )
    assert "".join(printed) == pattern


@given(st.lists(st.one_of(words, st.just("~")), max_size=5), st.sampled_from("._"))
def test_an_absent_value_takes_its_separator(values, separator):
    axes = {f"v{index}": value for index, value in enumerate(values)}
    pattern = Text(separator.join(["x", *(f"{{{axis}}}" for axis in axes)]), HERE)
    assert Vocabulary([]).expand(pattern, axes).split(separator) == separator.join(
        ["x", *(v for v in values if v != "~")]
    ).split(separator)


@given(words, st.lists(words, min_size=1, max_size=4), words)
def test_a_glob_matches_its_alternatives_alone(prefix, choices, other):
    pattern, names = f"{prefix}({'|'.join(choices)})", [prefix + choice for choice in choices]
    assert alternatives(pattern) == names and all(map(glob_regex(pattern).fullmatch, names))
    assert bool(glob_regex(pattern).fullmatch(prefix + other)) == (other in choices)


@given(st.text(r"a*?()|[]!-\^$", max_size=14))
def test_any_text_is_a_glob(pattern):
    assert not glob_regex(f"x{pattern}").fullmatch("y")


@given(surroundings, surroundings, bodies, bodies, st.sampled_from(["\n", "\r\n"]))
def test_a_region_reads_back_and_leaves_no_trace(before, after, first, second, newline):
    original = f"\n{before}{after}".replace("\n", newline)
    source = Source(Path("f.cpp"), original)
    offset = len(f"\n{before}".replace("\n", newline))
    for body in (first, second):
        source.set_region("r", body, offset)
        assert source.regions()["r"].body.split() == body.split()
    source.set_region("r", "")
    assert source.text == original


@given(bodies, st.booleans(), st.data())
def test_an_edit_inside_a_region_is_seen(body, is_code, data):
    text = region_text("r", body, is_code=is_code)
    start = text.index("\n") + 1
    at = data.draw(st.integers(start, start + len(body) - 1))
    with pytest.raises(Conflict, match="edited by hand"):
        Source(Path("f.cpp"), f"{text[:at]}!{text[at:]}").set_region("r", "new\n")


@given(
    st.lists(
        st.sampled_from(
            [*region_text("r", "a\n", is_code=True).splitlines(True), "// nvptxgen begin s\n"]
        ),
        max_size=7,
    )
)
def test_any_order_of_markers_gives_regions_or_a_clear_error(lines):
    try:
        found = Source(Path("f.cpp"), "".join(lines)).regions()
    except UserError as error:
        assert str(error).startswith("f.cpp:") and "region" in error.cause
    else:
        assert 2 * len(found) == sum("nvptxgen" in line for line in lines)


def test_line_ends_do_not_change_the_checksum_of_adjacent_comments():
    text = "//===---===//\n/* a */ int b;\n"
    assert checksum_of_words(text) == checksum_of_words(text.replace("\n", "\r\n"))
