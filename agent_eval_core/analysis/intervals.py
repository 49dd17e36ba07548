"""95% intervals. Each inner list holds one case's values: repetitions of a case are not independent."""

import math
from collections.abc import Sequence
from itertools import pairwise

from agent_eval_core.analysis.student import Z, t_quantile, t_tails

Clusters = Sequence[Sequence[float]]
Interval = tuple[float, float]

_NO_VARIANCE = 1e-20


def rate_interval(clusters: Clusters) -> Interval:
    """Wilson's interval, on the number of independent trials that would give the same variance."""
    count, rate, variance = _moments(clusters)
    size = count**2 / sum(len(values) ** 2 for values in clusters)  # if a case's repetitions always agree
    if len(clusters) > 1 and 0 < rate < 1:
        # Korn and Graubard's correction: a variance that comes from few cases is itself uncertain.
        trust = (Z / t_quantile(len(clusters) - 1)) ** 2
        size = max(size, trust * (min(count, rate * (1 - rate) / variance) if variance else count))
    return _wilson(rate, size)


def score_interval(clusters: Clusters) -> Interval:
    """The same for values anywhere from 0 to 1. Student's would miss too often when most lie near one end."""
    count, mean, variance = _moments(clusters)
    cases = len(clusters)
    if variance < _NO_VARIANCE or all(value in (0, 1) for values in clusters for value in values):
        return rate_interval(clusters)
    size = (Z / t_quantile(cases - 1)) ** 2 * mean * (1 - mean) / variance * (cases - 1) / cases
    return _wilson(mean, max(size, count**2 / sum(len(values) ** 2 for values in clusters)))


def _wilson(rate: float, size: float) -> Interval:
    weight = Z**2 / size
    centre = (rate + weight / 2) / (1 + weight)
    margin = Z * math.sqrt(rate * (1 - rate) / size + weight / (4 * size)) / (1 + weight)
    return (0.0 if rate == 0 else centre - margin), (1.0 if rate == 1 else centre + margin)


def mean_interval(clusters: Clusters, bounds: Interval | None = None) -> Interval | None:
    """Student's interval with a cluster-robust standard error. One case gives none."""
    if len(clusters) < 2:
        return None
    _, mean, variance = _moments(clusters)
    margin = t_quantile(len(clusters) - 1) * math.sqrt(variance * len(clusters) / (len(clusters) - 1))
    low, high = bounds or (-math.inf, math.inf)
    return (max(mean - margin, low), min(mean + margin, high)) if math.isfinite(margin) else None


def difference_interval(changes: Sequence[float], width: float | None) -> Interval | None:
    """Around the mean of one change for each case. `width` is that of the scale. One case gives none."""
    if not (estimate := _estimate(changes, width)):
        return None
    centre, margin = estimate[0], t_quantile(len(changes) - 1) * estimate[1]
    limit, seen = max(width or math.inf, *map(abs, changes)), sum(changes) / len(changes)
    # The imagined changes pull the centre towards 0. On a fine scale that would cut the far end short.
    far = seen + (centre - seen) * step_of(changes) / limit
    low, high = min(min(centre, far) - margin, seen), max(max(centre, far) + margin, seen)
    return max(low, -limit), min(high, limit)


def difference_p_value(changes: Sequence[float], width: float | None) -> float:
    """It is below 0.05 when the interval leaves out 0."""
    estimate = _estimate(changes, width)
    return t_tails(estimate[0] / estimate[1], len(changes) - 1) if estimate else 1.0


def step_of(changes: Sequence[float]) -> float:
    """How coarse they are: the widest gap between neighbours, with 0 among them."""
    return max((high - low for low, high in pairwise(sorted({0, *changes}))), default=0)


def _estimate(changes: Sequence[float], width: float | None) -> tuple[float, float] | None:
    """The mean change and its standard error.

    One imagined rise and one fall are added, as Bonett and Price do for paired proportions. Without them a few
    cases that happen to agree would claim certainty. They are one step large, so they fade as the scale gets finer.
    """
    step = step_of(changes) or width
    if len(changes) < 2 or not step:
        return None
    _, centre, variance = _moments([[change] for change in (*changes, step, -step)])
    return (centre, math.sqrt(variance)) if 0 < variance < math.inf else None


def _moments(clusters: Clusters) -> tuple[int, float, float]:
    """The number of values, their mean, and the variance of that mean."""
    count = sum(map(len, clusters))
    mean = sum(map(sum, clusters)) / count
    residuals = [(sum(values) - mean * len(values)) / count for values in clusters]
    return count, mean, sum(residual * residual for residual in residuals)
