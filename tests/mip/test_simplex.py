"""Our simplex method against SciPy's, on random LPs that change as they do in a tree."""

import math
from collections import Counter

import numpy as np
import pytest
from scipy import optimize, sparse

from placebots.limits import Limits
from placebots.mip.cutpool import CutPool, Cuts
from placebots.mip.lp.safe_bounds import LpStatus
from placebots.mip.lp.simplex import Simplex
from placebots.mip.system import System


def random_rows(rng, count, inside):
    """Each is tight, or nearly, at a point. So the LP is degenerate, and may soon be infeasible."""
    shape = count, len(inside)
    matrix = rng.integers(-2, 4, shape) * (rng.random(shape) < 0.3)
    return sparse.csr_array(matrix), np.ceil(matrix @ inside).astype(np.int64)


def solved(lp):
    while (end := lp.solve(-math.inf)) == LpStatus.STOPPED:
        pass
    return end


def check(lp, to_columns):
    """Returns how it ended."""
    gains, (lower, upper, *_) = lp.pool.system.objective, lp.domain
    matrix, rhs = lp.pool.matrix[lp.rows] @ to_columns, lp.pool.rhs[lp.rows]
    rows = np.vstack([matrix, to_columns, -to_columns])
    ends = np.concatenate([rhs, upper, -lower])
    peer = optimize.linprog(-gains, rows, ends, bounds=(0, 1))
    end = solved(lp)
    assert end == (LpStatus.OPTIMAL if peer.success else LpStatus.INFEASIBLE)
    point, multipliers = lp.solution()

    def bound(multipliers, gains):
        """By weak duality."""
        _, values, on_sums = multipliers
        assert (values > -1e-6).all()
        cells = len(gains)
        left = gains - values @ matrix - on_sums @ to_columns[cells:]
        prices = np.concatenate([left, on_sums])
        return values @ rhs + np.maximum(prices * lower, prices * upper).sum()

    if peer.success:
        assert point == pytest.approx(to_columns @ point[: len(gains)], abs=1e-6)
        assert (rows @ point[: len(gains)] <= ends + 1e-5).all()
        figures = lp.objective, gains @ point[: len(gains)], bound(multipliers, gains)
        assert figures == pytest.approx([-peer.fun] * 3, abs=1e-3)
    else:
        assert bound(lp.ray(), 0 * gains) < -1e-7
    return end


def test_optima_multipliers_and_rays_agree_with_a_peer():
    ends = Counter()
    for seed in range(24):
        rng = np.random.default_rng(seed)
        cells, sums = int(rng.integers(3, 150 if seed % 8 == 0 else 30)), seed % 2 * 5
        blocks = (rng.random((sums, cells)) < 0.4).astype(np.int64)
        to_columns = np.vstack([np.eye(cells), blocks])
        inside = to_columns @ rng.choice([0, 0.5, 1], cells)
        gains, pinned = rng.integers(-5, 9, cells), (inside[:cells] == 1) & (seed % 3 == 0)
        rows = random_rows(rng, cells, inside)
        system = System(gains, pinned, cells, *rows, sparse.csr_array(blocks), np.full(sums, -1))
        lp = Simplex(CutPool(system), Limits())
        root = lp.domain
        for step in range(12):
            end = check(lp, to_columns)
            ends[end] += 1
            if end == LpStatus.INFEASIBLE:
                lp.move_to(root)
            elif step % 4 == 1:
                lp.add_rows(lp.pool.add(Cuts(*random_rows(rng, 4, inside), lambda at: None)))
            elif step % 4 == 3:
                may_go = lp.basic_rows() | (seed % 5 == 0)
                lp.drop_rows(may_go & (rng.random(len(lp.rows)) < 0.3))
            else:
                lower, upper = lp.domain.lower.copy(), lp.domain.upper.copy()
                for column in rng.choice(len(lower), 3):
                    lower[column] = upper[column] = rng.integers(lower[column], upper[column] + 1)
                lp.move_to(root._replace(lower=lower, upper=upper))
    assert min(ends[LpStatus.OPTIMAL], ends[LpStatus.INFEASIBLE]) > 20
