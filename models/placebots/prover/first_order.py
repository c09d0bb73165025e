"""Approximate multipliers for an LP that is too large for the simplex method.

This is the primal-dual hybrid gradient method, with diagonal steps and Halpern's restarts. Any
multipliers that are not negative prove a bound, so it may be stopped at any time.
"""

import math
import time

import numpy as np
from scipy import sparse

from placebots.compiled import hot_kernel
from placebots.prover.duality import Multipliers, root_box
from placebots.reduction.arrays import Array
from placebots.reduction.system import System

ITERATIONS = 40  # between two looks at the bound
SCALINGS = (0.8, 0.95, 1.05, 0.99, 1.01, 0.998)
MIN_ITERATIONS = 600
NOTABLE = 0.1  # of the mean gain
RESTART_SHARE = 0.3  # of all iterations so far


class FirstOrder:
    """`bound` is what `multipliers` prove, in floating point."""

    def __init__(self, system: System) -> None:
        self.system = system
        gains = system.gains.astype(float)
        self._scale = system.mean_gain
        self._gains = np.concatenate([gains / self._scale, np.zeros(system.sums)])
        matrix = system.matrix.astype(float)
        if system.sums:
            matrix = sparse.vstack([matrix, system.sum_equations()], format="csr")
        self._matrix = matrix
        self._limits = np.concatenate([system.limits, np.zeros(system.sums)]).astype(float)
        self._lower, self._upper = (side.astype(float) for side in root_box(system)[:2])
        self._upper[system.variables :] = math.inf  # so that the blocks' own rows get multipliers
        self._row_step = 1 / abs(matrix).sum(axis=1).clip(1)
        self._column_step = 1 / abs(matrix).sum(axis=0).clip(1)
        self._weight = 1.0  # how much longer the multipliers' steps are than the point's
        self._now = self._lower.copy(), np.zeros(len(self._limits))
        self._anchor = self._lower.copy(), np.zeros(len(self._limits))
        self._latest = self._lower.copy(), np.zeros(len(self._limits))
        self._iterations = 0
        self._since_restart = 0
        self._iterations_to_gain = 0
        self._last_gain = math.inf  # the bound after that many iterations
        # A row that holds every robot, such as a budget, would move too slowly on its own.
        is_full = (system.matrix.sum(axis=1) == system.cells) & ~system.is_goal_row
        self._full_rows = np.flatnonzero(is_full & (system.limits < system.cells))
        self._below_every_point = self._gains.clip(max=0).sum() - 1
        self.bound = math.inf
        self.multipliers = Multipliers(np.arange(len(system.limits)), np.zeros(len(system.limits)))
        if system.variables > system.cells:
            self._start_from_weights()

    def _start_from_weights(self) -> None:
        """Where watched cells count, each one's weight is a good first multiplier for its row."""
        system = self.system
        values = np.zeros(len(system.limits))
        values[system.is_goal_row] = self._gains[system.cells : system.variables]
        self._keep_if_better(values)
        values = self.multipliers.values / self._scale
        on_sums = (values @ system.matrix)[system.variables :]
        self._now[1][:] = self._anchor[1][:] = np.concatenate([values, on_sums])

    @property
    def is_infeasible(self) -> bool:
        """No point is as poor as the bound, so the multipliers add up to a contradiction."""
        return bool(self.bound < self._below_every_point * self._scale)

    @property
    def has_converged(self) -> bool:
        """The second half of the iterations has brought nothing to speak of."""
        if self.is_infeasible:
            return True
        return self._iterations > 2 * self._iterations_to_gain + MIN_ITERATIONS

    def advance(self, deadline: float) -> None:
        matrix = self._matrix
        while not self.has_converged:
            _iterate(
                matrix.indptr.astype(np.int32, copy=False),
                matrix.indices.astype(np.int32, copy=False),
                matrix.data,
                len(self.system.limits),
                self._limits,
                self._gains,
                self._lower,
                self._upper,
                self._column_step / self._weight,
                self._row_step * self._weight,
                *self._now,
                *self._anchor,
                *self._latest,
                self._now[1] @ matrix,
                self._since_restart,
            )
            self._iterations += ITERATIONS
            self._since_restart += ITERATIONS
            self._keep_if_better(self._latest[1][: len(self.system.limits)])
            if self.bound < self._last_gain - NOTABLE * self._scale:
                self._last_gain = self.bound
                self._iterations_to_gain = self._iterations
            if self._since_restart >= RESTART_SHARE * self._iterations:
                self._restart()
            if time.monotonic() > deadline:
                return

    def _restart(self) -> None:
        steps = self._column_step, self._row_step
        primal, dual = (
            math.sqrt(((new - old) ** 2 / step).sum())
            for new, old, step in zip(self._latest, self._anchor, steps, strict=True)
        )
        if primal > 1e-9 and dual > 1e-9:
            self._weight = math.sqrt(self._weight * dual / primal)
        for latest, now, anchor in zip(self._latest, self._now, self._anchor, strict=True):
            now[:] = anchor[:] = latest
        self._since_restart = 0

    def _keep_if_better(self, values: Array) -> None:
        """Multipliers that are slightly off often prove more once they are scaled."""
        system = self.system
        gains = self._gains[: system.variables]
        values = values.copy()
        for row in self._full_rows:
            values[row] = 0
            left = (gains - system.charge(values))[: system.cells]
            rank = system.cells - 1 - system.limits[row]
            values[row] = max(np.partition(left, rank)[rank], 0)
        charge = system.charge(values)
        paid = values @ system.limits

        def bound(factor: float) -> float:
            left = gains - factor * charge
            return float(factor * paid + np.where(system.pinned, left, left.clip(0)).sum())

        factor = 1.0
        least = bound(factor)
        for step in SCALINGS:
            # If the LP is infeasible, the bound falls without end.
            while least >= self._below_every_point:
                if (tried := bound(factor * step)) >= least - 1e-6:
                    break
                factor *= step
                least = tried
        if (found := least * self._scale) < self.bound:
            self.bound = found
            self.multipliers = self.multipliers._replace(values=values * factor * self._scale)


@hot_kernel
def _iterate(
    start: Array,
    column: Array,
    coefficient: Array,
    inequalities: int,
    limits: Array,
    gains: Array,
    lower: Array,
    upper: Array,
    column_step: Array,
    row_step: Array,
    point: Array,
    multiplier: Array,
    anchor_point: Array,
    anchor_multiplier: Array,
    latest_point: Array,
    latest_multiplier: Array,
    charge: Array,
    done: int,
) -> None:
    """Step, reflect, and pull towards the anchor by a share that shrinks."""
    for iteration in range(done, done + ITERATIONS):
        pull = 1 / (iteration + 2)
        for at in range(len(point)):
            moved = point[at] + column_step[at] * (gains[at] - charge[at])
            latest_point[at] = min(max(moved, lower[at]), upper[at])
            point[at] = 2 * latest_point[at] - point[at]
            charge[at] = 0
        for row in range(len(limits)):
            excess = -limits[row]
            for entry in range(start[row], start[row + 1]):
                excess += coefficient[entry] * point[column[entry]]
            moved = multiplier[row] + row_step[row] * excess
            latest_multiplier[row] = max(moved, 0.0) if row < inequalities else moved
            reflected = 2 * latest_multiplier[row] - multiplier[row]
            multiplier[row] = reflected + pull * (anchor_multiplier[row] - reflected)
            for entry in range(start[row], start[row + 1]):
                charge[column[entry]] += coefficient[entry] * multiplier[row]
        for at in range(len(point)):
            point[at] += pull * (anchor_point[at] - point[at])
