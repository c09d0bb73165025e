"""One board: where a formulation's model and the verifier disagree."""

import math
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import combinations
from typing import NamedTuple

from placebots.errors import InputError
from placebots.formulations.model import Formulate, build, builtin
from placebots.io.models import row_text
from placebots.lab.audit.exact import Matrix, Point, Undecided, matrix_of
from placebots.lab.audit.report import Finding
from placebots.lab.display import shown
from placebots.model.board import Cell, Cells
from placebots.model.claim import Status
from placebots.problem import Problem
from placebots.run.models import separated, tidy
from placebots.run.plugins import Plugin, UserCodeError, blamed
from placebots.solvers import Outcome
from placebots.verifier import OutOfTime, Rejected, placement_value

MAX_EXHAUSTIVE = 9  # open cells of a board on which every placement is tried
TOLERANCE = 1e-6  # between values, since a model holds the weights as floats

Placement = tuple[Cell, ...]


class Subject(NamedTuple):
    """A formulation, loaded once for all boards."""

    formulate: Formulate
    plugin: Plugin | None = None


# It only proposes placements, and names a row that is missing. The verifier decides.
REFERENCE = Subject(builtin("blocks"))


class Trial:
    """A formulation's model of one board, with its cutting planes."""

    def __init__(self, subject: Subject, problem: Problem, deadline: float = math.inf) -> None:
        self.deadline = deadline
        self.problem = problem
        self.plugin = subject.plugin
        with self._naming_the_map(), blamed(self.plugin):
            self.model = build(problem, subject.formulate)
        if self.model.separate is not None:
            with self._naming_the_map():
                separated(self.model, self.plugin, lambda _: self._lp_outcome())
        self._read_model()

    @contextmanager
    def _naming_the_map(self) -> Iterator[None]:
        try:
            yield
        except UserCodeError as error:
            rows = "/".join(str(self.problem.board).splitlines())
            raise InputError(f"on the map {rows}: {error}") from None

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

    def lp_gain(self) -> float:
        return self.matrix.gain(self.matrix.lp_optimum)

    def as_value(self, gain: float) -> float | None:
        return tidy(gain * self.problem.goal.sense) if math.isfinite(gain) else None

    def robots(self, placement: Placement) -> Point:
        return tuple(1 if cell in placement else 0 for cell in self.problem.cells)

    def gain(
        self, placement: Placement, expected: float = -math.inf, matrix: Matrix | None = None
    ) -> float:
        """What the model makes of the placement: minus infinity if it forbids it.

        The model does reach this gain, and if it is less than expected, provably no more.
        """
        if time.monotonic() > self.deadline:
            raise OutOfTime
        matrix = matrix or self.matrix
        robots = self.robots(placement)
        gain = matrix.gain(matrix.completed(robots))
        if is_below(gain, expected):
            return matrix.gain(matrix.completed(robots, proved=True))
        return gain

    def cuts_off_late(self, placement: Placement) -> bool:
        """As in `solve`, `separate` also sees the solver's whole answer."""
        point = self.matrix.completed(self.robots(placement))
        with self._naming_the_map(), blamed(self.plugin):
            is_cut_off = point is not None and self.model.cut_off(self._by_name(point))
        if is_cut_off:
            self._read_model()
        return is_cut_off

    def rows_to_blame(self, placement: Placement, gain: float) -> str | None:
        """Rows that together keep the placement below this gain, and of which none is spare."""
        needed = list(range(len(self.matrix.rows)))
        for number in list(needed):
            others = [each for each in needed if each != number]
            with suppress(Undecided):  # the row stays among the suspects
                if is_below(self.gain(placement, gain, self.matrix.with_rows(others)), gain):
                    needed = others
        rows = list(self.model.named_rows.items())
        return "; ".join(f"{rows[at][0]}: {row_text(rows[at][1])}" for at in needed) or None


def is_below(gain: float, other: float) -> bool:
    return gain < other and not math.isclose(gain, other, rel_tol=TOLERANCE, abs_tol=1e-9)


def true_gain(problem: Problem, placement: Placement) -> tuple[float, str | None]:
    """What the verifier makes of the placement: minus infinity, and why, if it is illegal."""
    try:
        value = placement_value(
            problem.board, problem.rules, Cells.of(placement, problem.board.cols)
        )
    except Rejected as error:
        return -math.inf, str(error)
    return float(value) * problem.goal.sense, None


def placements_to_try(trial: Trial, seed: int) -> list[Placement]:
    """All of them, or the optima of both models under several objectives, and their neighbours."""
    cells = trial.problem.cells
    if len(cells) <= MAX_EXHAUSTIVE:
        return [each for size in range(len(cells) + 1) for each in combinations(cells, size)]
    rng = random.Random(seed)
    found = set()
    for matrix in (trial.matrix, Trial(REFERENCE, trial.problem).matrix):
        for gains in (None, [rng.uniform(-0.5, 1) for _ in cells]):
            if (point := matrix.proposal(gains)) is not None:
                robots = {cell for cell, value in zip(cells, point, strict=False) if value > 0.5}
                found.add(frozenset(robots))
                found.update(frozenset(robots ^ {cell}) for cell in cells)
    if not trial.problem.goal.watches_every_cell:
        found.update(map(frozenset, combinations(cells, 2)))
    return sorted((tuple(sorted(each)) for each in found), key=lambda each: (len(each), each))


def examine(trial: Trial, placements: list[Placement]) -> Finding | None:
    """The gravest disagreement on these placements, not yet with a row to blame."""
    problem = trial.problem
    truths = {placement: true_gain(problem, placement) for placement in placements}
    for placement, (truth, why) in truths.items():
        while is_below(truth, gain := trial.gain(placement)):
            if not trial.cuts_off_late(placement):
                why = why or _misvalued(trial, gain, truth)
                return Finding("loose", problem.board, problem.rules, placement, why)

    gains = {each: trial.gain(each, truth) for each, (truth, _) in truths.items()}
    cut_off = [each for each, (truth, _) in truths.items() if is_below(gains[each], truth)]
    if not cut_off:
        return None
    best = max(cut_off, key=lambda each: truths[each][0])
    is_lost = is_below(max(gains.values()), truths[best][0]) and _stays_below(
        trial, truths[best][0], is_exhaustive=len(placements) == 2 ** len(problem.cells)
    )
    placement = cut_off[0] if is_lost is False else best
    why = "the model cuts off this legal placement"
    if math.isfinite(gains[placement]):
        why = _misvalued(trial, gains[placement], truths[placement][0])
    return Finding("tight", problem.board, problem.rules, placement, why, optimum_lost=is_lost)


def _stays_below(trial: Trial, gain: float, is_exhaustive: bool) -> bool | None:
    """Is that also true of the placements that were not tried? None if it is not decided."""
    try:
        matrix = trial.matrix
        return is_exhaustive or is_below(matrix.gain(matrix.completed((), proved=True)), gain)
    except Undecided:
        return None


def _misvalued(trial: Trial, gain: float, truth: float) -> str:
    said, worth = shown(trial.as_value(gain)), shown(trial.as_value(truth))
    return f"the model values this placement at {said}, and it is worth {worth}"


def row_to_blame(trial: Trial, finding: Finding) -> str | None:
    """The model's rows that are too tight, or the problem's that it lacks."""
    if finding.fault == "tight":
        truth, _ = true_gain(trial.problem, finding.placement)
        return trial.rows_to_blame(finding.placement, truth)
    reference = Trial(REFERENCE, trial.problem)
    return reference.rows_to_blame(finding.placement, trial.gain(finding.placement))
