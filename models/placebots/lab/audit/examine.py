"""Compare a formulation's model of one board with the verifier, placement by placement.

Objective values here are signed so that more is better, and are minus infinity if infeasible.
"""

import math
import random
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import combinations

from placebots.formulations.model import Model, build, builtin
from placebots.io.models import row_text
from placebots.lab.audit.exact import Matrix, Point, Undecided, matrix_of
from placebots.lab.audit.report import Finding
from placebots.lab.display import shown
from placebots.limits import now
from placebots.model.board import Cell, Cells
from placebots.model.claim import Status
from placebots.problem import Problem
from placebots.run.models import separated, tidy
from placebots.solvers import Outcome
from placebots.verifier import OutOfTime, Rejected, placement_value

MAX_EXHAUSTIVE = 9  # open cells of a board on which every placement is tried
TOLERANCE = 1e-6  # between values, since a model holds the weights as floats

Placement = tuple[Cell, ...]


Builder = Callable[[Problem], Model]

# It only proposes placements, and names a row that is missing. The verifier decides.
REFERENCE = partial(build, formulate=builtin("blocks"))


class Trial:
    """A formulation's model of one board, with its cutting planes."""

    def __init__(self, builder: Builder, problem: Problem, deadline: float = math.inf) -> None:
        self.deadline = deadline
        self.problem = problem
        self.model = builder(problem)
        if self.model.separate is not None:
            separated(self.model, lambda _: self._lp_outcome())
        self._read_model()

    def _read_model(self) -> None:
        self.matrix, self.variables = matrix_of(self.model)

    def _by_name(self, point: Point) -> dict[str, float]:
        return {each.name: float(at) for each, at in zip(self.variables, point, strict=True)}

    def _lp_outcome(self) -> Outcome:
        self._read_model()
        point = self.matrix.lp_optimum
        if point is None:
            return Outcome(Status.INFEASIBLE)
        return Outcome(Status.OPTIMAL, self._by_name(point))

    def lp_objective(self) -> float:
        return self.matrix.objective(self.matrix.lp_optimum)

    def as_value(self, value: float) -> float | None:
        return tidy(value * self.problem.goal.sense) if math.isfinite(value) else None

    def robots(self, placement: Placement) -> Point:
        return tuple(1 if cell in placement else 0 for cell in self.problem.cells)

    def objective(
        self, placement: Placement, expected: float = -math.inf, matrix: Matrix | None = None
    ) -> float:
        """The model's best objective value with the robots fixed to this placement.

        The value is attained. If it is less than `expected`, it is also proved optimal.
        """
        if now() > self.deadline:
            raise OutOfTime
        matrix = matrix or self.matrix
        robots = self.robots(placement)
        value = matrix.objective(matrix.completed(robots))
        if is_below(value, expected):
            return matrix.objective(matrix.completed(robots, proved=True))
        return value

    def cuts_off_lazily(self, placement: Placement) -> bool:
        """Whether `separate`, called for lazy constraints as in `solve`, rejects the placement."""
        point = self.matrix.completed(self.robots(placement))
        is_cut_off = point is not None and self.model.cut_off(self._by_name(point))
        if is_cut_off:
            self._read_model()
        return is_cut_off

    def rows_to_blame(self, placement: Placement, value: float) -> str | None:
        """A minimal set of rows that keeps the placement below this value, by a deletion filter."""
        needed = list(range(len(self.matrix.rows)))
        for number in list(needed):
            others = [each for each in needed if each != number]
            with suppress(Undecided):  # the row stays among the suspects
                if is_below(self.objective(placement, value, self.matrix.with_rows(others)), value):
                    needed = others
        rows = list(self.model.named_rows.items())
        return "; ".join(f"{rows[at][0]}: {row_text(rows[at][1])}" for at in needed) or None


def is_below(value: float, other: float) -> bool:
    return value < other and not math.isclose(value, other, rel_tol=TOLERANCE, abs_tol=1e-9)


def true_objective(problem: Problem, placement: Placement) -> tuple[float, str | None]:
    """The placement's value by the verifier, and the reason if it is illegal."""
    try:
        value = placement_value(
            problem.board, problem.rules, Cells.of(placement, problem.board.cols)
        )
    except Rejected as error:
        return -math.inf, str(error)
    return float(value) * problem.goal.sense, None


def placements_to_try(trial: Trial, seed: int) -> list[Placement]:
    """All placements, or on a larger board the optima of both models and their neighbours."""
    cells = trial.problem.cells
    if len(cells) <= MAX_EXHAUSTIVE:
        return [each for size in range(len(cells) + 1) for each in combinations(cells, size)]
    rng = random.Random(seed)
    found = set()
    for matrix in (trial.matrix, Trial(REFERENCE, trial.problem).matrix):
        for weights in (None, [rng.uniform(-0.5, 1) for _ in cells]):
            if (point := matrix.proposal(weights)) is not None:
                robots = {cell for cell, x in zip(cells, point, strict=False) if x > 0.5}
                found.add(frozenset(robots))
                found.update(frozenset(robots ^ {cell}) for cell in cells)
    if not trial.problem.goal.watches_every_cell:
        found.update(map(frozenset, combinations(cells, 2)))
    return sorted((tuple(sorted(each)) for each in found), key=lambda each: (len(each), each))


def examine(trial: Trial, placements: list[Placement]) -> Finding | None:
    """The gravest disagreement on these placements, not yet with a row to blame."""
    problem = trial.problem
    truths = {placement: true_objective(problem, placement) for placement in placements}
    for placement, (truth, why) in truths.items():
        while is_below(truth, value := trial.objective(placement)):
            if not trial.cuts_off_lazily(placement):
                why = why or _misvalued(trial, value, truth)
                return Finding("loose", problem.board, problem.rules, placement, why)

    values = {each: trial.objective(each, truth) for each, (truth, _) in truths.items()}
    cut_off = [each for each, (truth, _) in truths.items() if is_below(values[each], truth)]
    if not cut_off:
        return None
    best = max(cut_off, key=lambda each: truths[each][0])
    is_lost = is_below(max(values.values()), truths[best][0]) and _stays_below(
        trial, truths[best][0], is_exhaustive=len(placements) == 2 ** len(problem.cells)
    )
    placement = cut_off[0] if is_lost is False else best
    why = "the model cuts off this legal placement"
    if math.isfinite(values[placement]):
        why = _misvalued(trial, values[placement], truths[placement][0])
    return Finding("tight", problem.board, problem.rules, placement, why, optimum_lost=is_lost)


def _stays_below(trial: Trial, value: float, is_exhaustive: bool) -> bool | None:
    """Whether the model's optimum over all placements is below this value. None if undecided."""
    try:
        matrix = trial.matrix
        return is_exhaustive or is_below(matrix.objective(matrix.completed((), proved=True)), value)
    except Undecided:
        return None


def _misvalued(trial: Trial, value: float, truth: float) -> str:
    said, worth = shown(trial.as_value(value)), shown(trial.as_value(truth))
    return f"the model values this placement at {said}, and it is worth {worth}"


def row_to_blame(trial: Trial, finding: Finding) -> str | None:
    """The model's rows that are too tight, or the problem's that it lacks."""
    if finding.fault == "tight":
        truth, _ = true_objective(trial.problem, finding.placement)
        return trial.rows_to_blame(finding.placement, truth)
    reference = Trial(REFERENCE, trial.problem)
    return reference.rows_to_blame(finding.placement, trial.objective(finding.placement))
