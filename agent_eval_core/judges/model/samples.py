"""Makes one verdict of several answers to the same question."""

import math
from collections import Counter
from collections.abc import Sequence

from agent_eval_core.records import Value, Verdict


def combined(samples: Sequence[Verdict]) -> Verdict:
    """It is scored only if no answer that the failed samples might have given would change it."""
    if len(samples) == 1:
        return samples[0]
    values = [sample.value for sample in samples if sample.value is not None]
    errors = [sample.error for sample in samples if sample.error]
    if not values:
        verdict = samples[0]
    elif (value := (_commonest if isinstance(values[0], str) else _lower_median)(values, len(errors))) is None:
        verdict = Verdict.errored(
            f"{len(errors)} of {len(samples)} samples failed, which leaves the verdict open: {errors[0]}"
        )
    else:
        verdict = next(sample for sample in samples if sample.value == value)
    return verdict.changed(samples=list(samples))


def _lower_median(values: Sequence[Value], missing: int) -> Value | None:
    """For booleans this is the strict majority."""
    ends = (False, True) if isinstance(values[0], bool) else (-math.inf, math.inf)
    worst, best = (sorted([*values, *[end] * missing])[(len(values) + missing - 1) // 2] for end in ends)
    return worst if worst == best else None


def _commonest(labels: Sequence[Value], missing: int) -> Value | None:
    (label, count), *others = Counter(labels).most_common(2)
    lead = count - sum(votes for _, votes in others)
    return label if not missing or lead > missing else None
