"""Refuses a spec with too many variants in total, even if each entry is within its limit."""

import math
from collections.abc import Sequence

from nvptxgen.loader.instances import Instance
from nvptxgen.loader.variants import MAX_VARIANTS
from nvptxgen.model.errors import UserError

MAX_TOTAL_VARIANTS = 100_000


def refuse_too_many_variants(instances: Sequence[Instance]) -> None:
    total = 0
    for instance in instances:
        total += _variant_count(instance)
        if total > MAX_TOTAL_VARIANTS:
            raise UserError(
                f"the spec is over the limit of {MAX_TOTAL_VARIANTS} variants, which counts every "
                "combination of constants of every builtin",
                instance.source,
            )


def _variant_count(instance: Instance) -> int:
    if not instance.choices:
        return 1
    optional = instance.setting("optional") or {}
    # Each set of choices has ABSENT too.
    values = (len(words) - 1 for name, words in instance.choices.items() if name not in optional)
    return min(math.prod(values) * (len(optional) + 1), MAX_VARIANTS)
