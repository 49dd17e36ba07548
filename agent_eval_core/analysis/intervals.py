"""95% intervals. Each inner list holds one case's values: repetitions of a case are not independent."""

import math
from collections.abc import Sequence
from statistics import NormalDist

Clusters = Sequence[Sequence[float]]
Interval = tuple[float, float]

_Z = NormalDist().inv_cdf(0.975)
_T_FOR_FEW = (12.7062, 4.3027, 3.1824, 2.7764, 2.5706)


def rate_interval(clusters: Clusters) -> Interval:
    """Wilson's interval, on the number of independent trials that would give the same variance."""
    count, rate, variance = _moments(clusters)
    size = count**2 / sum(len(values) ** 2 for values in clusters)  # if a case's repetitions always agree
    if len(clusters) > 1 and 0 < rate < 1:
        # Korn and Graubard's correction: a variance that comes from few cases is itself uncertain.
        trust = (_Z / t_quantile(len(clusters) - 1)) ** 2
        size = max(size, trust * (min(count, rate * (1 - rate) / variance) if variance else count))
    weight = _Z**2 / size
    centre = (rate + weight / 2) / (1 + weight)
    margin = _Z * math.sqrt(rate * (1 - rate) / size + weight / (4 * size)) / (1 + weight)
    return (0.0 if rate == 0 else centre - margin), (1.0 if rate == 1 else centre + margin)


def mean_interval(clusters: Clusters, bounds: Interval | None = None) -> Interval | None:
    """Student's interval with a cluster-robust standard error. One case gives none."""
    if len(clusters) < 2:
        return None
    _, mean, variance = _moments(clusters)
    margin = t_quantile(len(clusters) - 1) * math.sqrt(variance * len(clusters) / (len(clusters) - 1))
    low, high = bounds or (-math.inf, math.inf)
    return (max(mean - margin, low), min(mean + margin, high)) if math.isfinite(margin) else None


def difference_interval(changes: Sequence[float], width: float | None, *, is_all_or_nothing: bool) -> Interval | None:
    """Around the mean of one change for each case. `width` is that of the scale. One case gives none.

    One imagined rise and one fall are added, as Bonett and Price do for paired proportions. Without them a few
    cases that happen to agree would claim certainty. They are as large as the largest change that was seen.
    """
    largest = width if is_all_or_nothing else max(map(abs, changes), default=0) or width
    if len(changes) < 2 or not largest:
        return None
    _, centre, variance = _moments([[change] for change in (*changes, largest, -largest)])
    margin = t_quantile(len(changes) - 1) * math.sqrt(variance)
    limit = max(width or math.inf, largest)
    return (max(centre - margin, -limit), min(centre + margin, limit)) if math.isfinite(margin) else None


def t_quantile(degrees: int) -> float:
    """The 97.5% point, by the Cornish-Fisher series. Importing scipy would cost more than a small run."""
    if degrees <= len(_T_FOR_FEW):
        return _T_FOR_FEW[degrees - 1]
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
        (79 * _Z**9 + 776 * _Z**7 + 1482 * _Z**5 - 1920 * _Z**3 - 945 * _Z) / 92160,
    )
    return float(sum(term / degrees**power for power, term in enumerate(terms)))


def _moments(clusters: Clusters) -> tuple[int, float, float]:
    """The number of values, their mean, and the variance of that mean."""
    count = sum(map(len, clusters))
    mean = sum(map(sum, clusters)) / count
    residuals = [(sum(values) - mean * len(values)) / count for values in clusters]
    return count, mean, sum(residual * residual for residual in residuals)
