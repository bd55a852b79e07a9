"""Keeps for the model what the drafts know of where each fact came from."""

from nvptxgen.loader.drafts import Draft
from nvptxgen.loader.layers import Stack
from nvptxgen.model.provenance import Provenance, Statement


def provenance_of(stack: Stack) -> Provenance:
    drafts: dict[str, list[Draft]] = {}  # The overloads of a header function share a name.
    for draft in stack.drafts:
        drafts.setdefault(draft.name, []).append(draft)

    def statements(name: str) -> list[Statement]:
        return [each for draft in drafts.get(name, ()) for each in _statements(draft)]

    def has_defect(name: str) -> bool:
        return name in stack.defect_names or name in stack.library.defect_names

    return Provenance(drafts.keys(), statements, has_defect)


def _statements(draft: Draft) -> list[Statement]:
    released = draft.released or len(draft.applied)
    return [
        Statement(each.settings.at, vars(each.settings), each.overrides, position >= released)
        for position, each in enumerate(draft.applied)
    ]
