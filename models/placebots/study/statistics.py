"""The statistics of a report, on plain arrays."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from placebots.reduction.network import Array

TICK = 1e-6  # the resolution of stored times


def shifted_mean(values: ArrayLike, shift: float) -> float:
    """The geometric mean of the values plus `shift`, less `shift`."""
    return float(shift * np.expm1(np.log1p(np.asarray(values, float) / shift).mean()))


def performance_ratios(times: Array) -> Array:
    """Dolan and Moré's ratios. A row is a problem, a column a method, and infinity a failure."""
    times = times.clip(TICK)
    best = times.min(axis=1, keepdims=True)
    ratios: Array = times / np.where(np.isfinite(best), best, 1)
    return ratios


def wilcoxon(one: ArrayLike, other: ArrayLike, shift: float) -> float:
    """The two-sided p-value of paired times. Logarithms keep large boards from ruling it."""
    differences = np.log((np.asarray(one) + shift) / (np.asarray(other) + shift)).round(12)
    differences = differences[differences != 0]
    return float(stats.wilcoxon(differences).pvalue) if len(differences) else 1.0


def holm(p_values: ArrayLike) -> Array:
    """P-values adjusted for being several."""
    raw = np.asarray(p_values, float)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1)).clip(max=1)
    return adjusted
