"""The block model's LP relaxation on GLOP, kept warm from one node of a search to the next."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from ortools.linear_solver import linear_solver_pb2, pywraplp
from scipy.sparse import csr_array

from placebots.reduction.network import Array
from placebots.reduction.problem import Problem, gains


@dataclass(frozen=True)
class Priced:
    """An LP optimum whose duals are rounded to whole prices, and what they prove exactly."""

    point: Array
    objective: float
    rows: Array
    prices: Array
    bound: int


class Relaxation:
    """Maximise `gains @ x` subject to `matrix @ x <= limits`, with x from 0 to 1."""

    def __init__(self, problem: Problem) -> None:
        number = {cell: at for at, cell in enumerate(problem.cells)}
        self.gains = np.array(gains(problem)[0], np.int64)
        self.pins = {number[cell]: 1 for cell in problem.board.pins}
        room = problem.rules.per_block
        rows: list[tuple[str, Any, int, int]] = [
            (block.direction, block, 1, room) for block in problem.blocks if len(block) > room
        ]
        self.block_rows = len(rows)
        if problem.rules.goal == "guard":
            rows += [("guard", (cell, *seen), -1, -1) for cell, seen in problem.conflicts.items()]
        self.names = [[kind, list(cells[0])] for kind, cells, _, _ in rows]
        self.limits = np.array([limit for *_, limit in rows], np.int64)
        lengths = [len(cells) for _, cells, _, _ in rows]
        self.matrix = csr_array(
            (
                np.repeat(np.array([sign for _, _, sign, _ in rows], np.int64), lengths),
                np.array([number[cell] for _, cells, _, _ in rows for cell in cells], np.int64),
                np.cumsum([0, *lengths]),
            ),
            shape=(len(rows), len(number)),
        )
        self.columns = self.matrix.T.tocsr()
        # The geometric middle, so that the smallest gain stays above GLOP's tolerances.
        self._scale = float(np.abs(self.gains).max(initial=1)) ** 0.5
        # Rounding loses less than 1/denominator per nonzero; the cap keeps sums inside int64.
        self._ceiling = int(np.abs(self.gains).sum()) + 1
        terms = self.matrix.nnz + int(self.limits.clip(1).sum()) + len(number) + 1
        self.denominator = max(1, min(10 ** len(str(10 * terms)), 2**62 // (terms * self._ceiling)))
        self._price_cap = 2**62 // terms
        self._load()

    def _load(self) -> None:
        model, cells = linear_solver_pb2.MPModelProto(maximize=True), len(self.gains)
        for gain in (self.gains / self._scale).tolist():
            model.variable.add(lower_bound=0, upper_bound=1, objective_coefficient=gain)
        ends, columns, signs = self.matrix.indptr, self.matrix.indices, self.matrix.data
        for row, limit in enumerate(self.limits.tolist()):
            part = slice(ends[row], ends[row + 1])
            added = model.constraint.add(
                upper_bound=limit,
                var_index=columns[part].tolist(),
                coefficient=signs[part].tolist(),
            )
            if row >= self.block_rows:
                # A cell may go unguarded at a ruinous cost. So no node is infeasible, and a
                # hopeless one is closed by prices like any other.
                added.var_index.append(len(model.variable))
                added.coefficient.append(-1)
                cost = self._ceiling / self._scale
                model.variable.add(lower_bound=0, objective_coefficient=-cost)
        self._lp = pywraplp.Solver.CreateSolver("GLOP")
        self._lp.LoadModelFromProto(model)
        self._lp.SetSolverSpecificParametersAsString(
            "use_preprocessing:false use_dual_simplex:true use_scaling:false"
        )
        self._x = self._lp.variables()[:cells]
        self._fixed: Mapping[int, int] = {}

    def solve(self, fixed: Mapping[int, int], seconds: float) -> Priced | None:
        """With these cells fixed to 0 or 1. None if GLOP gives up or runs out of time."""
        for cell in self._fixed.keys() - fixed.keys():
            self._x[cell].SetBounds(0, 1)
        for cell, robot in fixed.items() - self._fixed.items():
            self._x[cell].SetBounds(robot, robot)
        self._fixed = fixed
        self._lp.SetTimeLimit(max(1, int(seconds * 1000)))
        if self._lp.Solve() != pywraplp.Solver.OPTIMAL:
            return None
        answer = linear_solver_pb2.MPSolutionResponse()
        self._lp.FillSolutionResponseProto(answer)
        duals = np.array(answer.dual_value) * self._scale * self.denominator
        prices = np.rint(duals.clip(0, self._price_cap)).astype(np.int64)
        rows = np.flatnonzero(prices)
        point = np.array(answer.variable_value)[: len(self.gains)]
        objective = answer.objective_value * self._scale
        return Priced(point, objective, rows, prices[rows], self.bound(prices, fixed))

    def bound(self, prices: Array, fixed: Mapping[int, int]) -> int:
        left = self.gains * self.denominator - self.columns @ prices
        kept, cells = left.clip(0), list(fixed)
        kept[cells] = left[cells] * np.array(list(fixed.values()), np.int64)
        return int(prices @ self.limits + kept.sum()) // self.denominator
