"""Reads the cause that tells a known defect apart from any other failure."""

import re

from nvptxgen.loader.schema import Failure
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.model.stages import Cause

_CAUSES = {cause.value: cause for cause in Cause}
# Before there was a `cause`, a `symptom` could quote a report. What follows the quotation is a
# tool's own words, and stays.
_QUOTATIONS = {
    r"a loop around ?": Cause.LOOP,
    r"accepted(; then( [\w-]+:)? ?)?": Cause.ACCEPTED,
    r"(by )?only the lanes.*": Cause.SUNK,
    r"its own copy.*": Cause.COPIED,
    r"only one$|[01] in all$": Cause.MERGED,
    r"nothing$": Cause.REMOVED,
    r"(a value )?from before it$": Cause.STALE,
    r"poison.*": Cause.POISON,
    r"is not convergent$": Cause.NOT_CONVERGENT,
    r"on \w+(, \w+)+$": Cause.OPERAND_ORDER,
    r"on one half$|-?[0-9.]+( for .*)?$": Cause.VALUE,
}


def read_cause(failure: Failure) -> tuple[Cause | None, str]:
    """A defect's cause, if it has one, and the glob that a tool's message or code must match."""
    symptom = failure.symptom or ""
    if failure.cause is not None:
        if failure.cause not in _CAUSES:
            raise unknown("cause", failure.cause, _CAUSES, failure.cause.at)
        return _CAUSES[failure.cause], symptom
    if failure.symptom is None:
        raise UserError("a defect needs a 'cause', a 'symptom' or both", failure.at)
    for words, cause in _QUOTATIONS.items():
        if quoted := re.match(words, symptom):
            return cause, symptom[quoted.end() :]
    return None, symptom
