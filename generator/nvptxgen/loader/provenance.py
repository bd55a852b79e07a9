"""Builds the model's `Provenance` from the instances, which record the source of each fact."""

from nvptxgen.loader.instances import Instance
from nvptxgen.loader.layers import Stack
from nvptxgen.model.provenance import Provenance, Statement


def provenance_of(stack: Stack) -> Provenance:
    instances: dict[str, list[Instance]] = {}  # The overloads of a header function share a name.
    for instance in stack.instances:
        instances.setdefault(instance.name, []).append(instance)

    def statements(name: str) -> list[Statement]:
        return [each for instance in instances.get(name, ()) for each in _statements(instance)]

    def has_defect(name: str) -> bool:
        return name in stack.defect_names or name in stack.library.defect_names

    return Provenance(instances.keys(), statements, has_defect)


def _statements(instance: Instance) -> list[Statement]:
    released = instance.released or len(instance.applied)
    return [
        Statement(each.settings.at, vars(each.settings), each.overrides, position >= released)
        for position, each in enumerate(instance.applied)
    ]
