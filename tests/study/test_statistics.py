"""Values worked out from the definitions."""

import numpy as np
import pytest
from scipy import stats

from placebots.study.comparison import (
    holm,
    median_interval,
    performance_ratios,
    ratio_interval,
    wilcoxon,
)


def test_performance_ratios():
    times = np.array([[1, 2], [6, 2], [np.inf, 5], [np.inf, np.inf]])
    assert performance_ratios(times).tolist() == [[1, 2], [3, 1], [np.inf, 1], [np.inf, np.inf]]


def test_wilcoxon():
    ones = [1.0] * 6
    assert wilcoxon([2, 3, 4, 5, 6, 7], ones, 0.01) == pytest.approx(2 / 64)
    # Rank 2 is negative. Of the 64 sets of ranks, {}, {1} and {2} sum to 2 or less.
    assert wilcoxon([2, 0.4, 4, 5, 6, 7], ones, 0.01) == pytest.approx(6 / 64)
    assert wilcoxon(ones, ones, 0.01) == 1


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_with_no_shift_a_ratio_has_the_paired_t_interval():
    one, other = [2, 9, 40, 3, 700], [1, 5, 10, 4, 100]
    expected = np.exp(stats.ttest_rel(np.log(one), np.log(other)).confidence_interval())
    assert ratio_interval(one, other, shift=0) == pytest.approx(expected)
    assert np.isnan(ratio_interval([2], [1], shift=0)).all()


def test_the_interval_of_a_shifted_ratio_holds_the_truth_19_times_in_20():
    random = np.random.default_rng(0)
    difficulty = random.lognormal(np.log(0.02), 1, (1000, 12))
    one, other = (factor * difficulty * random.lognormal(0, 0.4, (1000, 12)) for factor in (2, 1))
    truth = (stats.gmean(one + 0.01, None) - 0.01) / (stats.gmean(other + 0.01, None) - 0.01)
    low, high = np.transpose([ratio_interval(*pair, 0.01) for pair in zip(one, other, strict=True)])
    assert np.mean((low < truth) & (truth < high)) == pytest.approx(0.95, abs=0.02)


def test_the_interval_of_a_median():
    # All of six values lie on one side of the median with chance 2/64, and of five with 2/32.
    assert median_interval([3, 1, 4, 9, 5, 2]) == (1, 9)
    assert np.isnan(median_interval([3, 1, 4, 9, 5])).all()
