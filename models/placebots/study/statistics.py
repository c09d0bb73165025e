"""The statistics of a report, on plain arrays."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

Floats = NDArray[np.float64]

TICK = 1e-6  # the resolution of stored times
CONFIDENCE = 0.95
NO_INTERVAL = (math.nan, math.nan)


def shifted_mean(values: ArrayLike, shift: float) -> float:
    """The geometric mean of the values plus `shift`, less `shift`."""
    return float(shift * np.expm1(np.log1p(np.asarray(values, float) / shift).mean()))


def ratio_interval(one: ArrayLike, other: ArrayLike, shift: float) -> tuple[float, float]:
    """A confidence interval for the ratio of two shifted means, from one pair for each board.

    It is the jackknife's, on the logarithm of the ratio. With no shift, that is the paired
    t-interval of the logarithms. Unlike a bootstrap, it widens as it should for few boards.
    """
    logs = np.log(np.array([one, other], float) + shift)
    boards = logs.shape[1]
    if boards < 2:
        return NO_INTERVAL
    totals = logs.sum(axis=1, keepdims=True)

    def log_ratio(mean_logs: Floats) -> Floats:
        above, below = np.exp(mean_logs) - shift
        return np.asarray(np.log(above / below))

    centre = log_ratio(totals / boards).item()
    with_one_left_out = log_ratio((totals - logs) / (boards - 1))
    error = math.sqrt((boards - 1) * with_one_left_out.var())
    margin = stats.t.ppf((1 + CONFIDENCE) / 2, boards - 1) * error
    return math.exp(centre - margin), math.exp(centre + margin)


def median_interval(values: ArrayLike) -> tuple[float, float]:
    """A confidence interval from order statistics. Fewer than six values give none."""
    low, high = stats.quantile_test(np.asarray(values, float)).confidence_interval(CONFIDENCE)
    return float(low), float(high)


def performance_ratios(times: Floats) -> Floats:
    """Dolan and Moré's ratios. A row is a problem, a column a method, and infinity a failure."""
    times = times.clip(TICK)
    best = times.min(axis=1, keepdims=True)
    ratios: Floats = times / np.where(np.isfinite(best), best, 1)
    return ratios


def wilcoxon(one: ArrayLike, other: ArrayLike, shift: float) -> float:
    """The two-sided p-value of paired times. Logarithms keep large boards from ruling it."""
    differences = np.log((np.asarray(one) + shift) / (np.asarray(other) + shift)).round(12)
    differences = differences[differences != 0]
    return float(stats.wilcoxon(differences).pvalue) if len(differences) else 1.0


def holm(p_values: ArrayLike) -> Floats:
    """P-values adjusted for being several."""
    raw = np.asarray(p_values, float)
    order = np.argsort(raw)
    tests_left = np.arange(len(raw), 0, -1)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * tests_left).clip(max=1)
    return adjusted
