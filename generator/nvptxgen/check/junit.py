"""JUnit XML, as CI servers read it."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from nvptxgen.verdict import Verdict

_NOT_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class TestCase(NamedTuple):
    group: str
    name: str
    verdict: str = ""
    """Empty, `failure` or `skipped`."""
    message: str = ""
    details: str = ""


def gap_cases(group: str, verdict: Verdict) -> list[TestCase]:
    """A JUnit failure for each thing that was not examined and has no excuse."""
    cases = [TestCase(group, gap.what, "failure", gap.cause) for gap in verdict.unexcused]
    if not (verdict.is_clean or verdict.faults or cases):
        cases.append(TestCase(group, "the run", "failure", verdict.closing_line))
    return cases


def junit(suite: str, cases: Sequence[TestCase]) -> str:
    verdicts = [case.verdict for case in cases]
    counts = {
        "tests": str(len(cases)),
        "failures": str(verdicts.count("failure")),
        "errors": "0",
    }
    root = ElementTree.Element("testsuites", counts)
    element = ElementTree.SubElement(root, "testsuite", {"name": suite, **counts})
    element.set("skipped", str(verdicts.count("skipped")))
    for case in cases:
        test = ElementTree.SubElement(element, "testcase", classname=case.group, name=case.name)
        if case.verdict:
            ElementTree.SubElement(test, case.verdict, message=case.message).text = case.details
    ElementTree.indent(root)
    text = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'
