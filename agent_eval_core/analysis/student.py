"""Student's t distribution. Importing scipy would cost more than a small run."""

import math
from statistics import NormalDist

Z = NormalDist().inv_cdf(0.975)
_T_FOR_FEW = (12.7062, 4.3027, 3.1824, 2.7764, 2.5706)


def t_quantile(degrees: int) -> float:
    """The 97.5% point, by the Cornish-Fisher series."""
    if degrees <= len(_T_FOR_FEW):
        return _T_FOR_FEW[degrees - 1]
    terms = (
        Z,
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
        (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
    )
    return float(sum(term / degrees**power for power, term in enumerate(terms)))


def t_tails(t: float, degrees: int) -> float:
    """The chance of a value further from 0 than `t`, by the finite series for whole degrees of freedom."""
    angle = math.atan(abs(t) / math.sqrt(degrees))
    cosine, is_odd = math.cos(angle), degrees % 2
    total, term = 0.0, cosine if is_odd else 1.0
    for power in range(is_odd, degrees - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    within = math.sin(angle) * total
    return max(1 - (2 / math.pi * (angle + within) if is_odd else within), 0.0)
