"""95% intervals, with the dialogue as the unit. They follow from a recorded cell, and are not recorded."""

from math import sqrt
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson(share: float, n: int) -> tuple[float, float]:
    centre = (share + _Z**2 / (2 * n)) / (1 + _Z**2 / n)
    reach = _Z * sqrt(share * (1 - share) / n + _Z**2 / (4 * n**2)) / (1 + _Z**2 / n)
    return 0.0 if share == 0 else centre - reach, 1.0 if share == 1 else centre + reach


def student(mean: float, variance: float, n: int, lowest: float, highest: float) -> tuple[float, float]:
    """Cut to the scale. Needs n > 1."""
    from scipy.special import stdtrit

    reach = float(stdtrit(n - 1, 0.975)) * sqrt(variance / n)
    return max(lowest, mean - reach), min(highest, mean + reach)
