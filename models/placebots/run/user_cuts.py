"""Running a formulation's code beside the prover, which goes on whatever that code does."""

import functools
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from placebots.certify import prove
from placebots.certify.user_cuts import UserCuts
from placebots.formulations import Stopped
from placebots.formulations.exact import CandidateCut, Form, Translator
from placebots.formulations.library import Variables
from placebots.formulations.model import Lp, Model, build
from placebots.io.models import row_text
from placebots.limits import DEFAULT_SECONDS, LOADING, Limits, now
from placebots.model.board import Cells
from placebots.model.certificate import Definition
from placebots.model.claim import CHANGES, Claim, OwnRows, Status
from placebots.model.settings import Settings
from placebots.problem import Problem
from placebots.problem.rows import Program
from placebots.run.methods import Method
from placebots.run.models import formulation_of, separated, solve_lp, solved
from placebots.run.plugins import UserCodeError, blamed, for_user
from placebots.solvers import SolverError
from placebots.verifier import Verdict

LEAST_SECONDS = 0.5  # for one call
OWN_LP_SHARE = 0.8  # of the time for one call, after which no further LP is solved
MAX_CHECK_SECONDS = 2.0  # to see whether the answer satisfies the model
MAX_TEXT = 200  # characters of a row


class Offer:
    """A formulation's rows: first those of `formulate`, then more from each call of `separate`."""

    def __init__(self, method: Method, problem: Problem, limits: Limits) -> None:
        self.failure: str | None = None
        self.model: Model | None = None
        self.size: dict[str, int] = {}
        self.build_seconds = 0.0
        self._method = method
        self._problem = problem
        self._deadline = limits.deadline
        self._translator: Translator | None = None

    @property
    def definitions(self) -> list[Definition]:
        return [] if self._translator is None else self._translator.definitions

    @property
    def separates(self) -> bool:
        return self.failure is None and self.model is not None and self.model.separate is not None

    def formulated(self, program: Program) -> list[CandidateCut]:
        """If the code fails, the rows that it has added by then."""
        began = now()
        with self._guard():
            formulate = formulation_of(self._method, self._problem.seed)

            @functools.wraps(formulate)
            def recording(lp: Lp, x: Variables, *args: Any, **kwargs: Any) -> None:
                self._start_reading(lp, x, program)
                formulate(lp, x, *args, **kwargs)

            self.model = build(self._problem, recording)
            self.size = self.model.size
        self.build_seconds = now() - began
        return self._new_candidates()

    def separated(self, values: Mapping[int, float]) -> list[CandidateCut]:
        """`values` are those of the LP's point, by a certificate's numbers."""
        model, translator = self.model, self._translator
        assert model is not None and model.separate is not None and translator is not None
        translator.set_values(values)
        point = {cell: variable.varValue for cell, variable in model.x.items()}
        with self._guard():
            model.separate(model.lp, dict(model.x), point, model.problem)
            if model.lp.was_given_no_relation:
                raise ValueError("separate has an `lp += ...` with no <=, == or >=")
        return [each._replace(is_separated=True) for each in self._new_candidates()]

    def separated_on_its_own_lp(self) -> list[CandidateCut]:
        """Rounds of `separate` on the model's relaxation, as for any other solver."""
        assert self.model is not None
        stop = now() + OWN_LP_SHARE * self._seconds()
        with self._guard():
            separated(self.model, lambda model: solve_lp(model, stop))
        return [each._replace(is_separated=True) for each in self._new_candidates()]

    def rejects(self, placement: object) -> bool:
        """Whether the model has no solution with these robots. It cannot be used afterwards."""
        seconds = min(self._deadline - now() + LOADING / 2, MAX_CHECK_SECONDS)
        if self.model is None or not isinstance(placement, Cells) or seconds <= 0:
            return False
        robots, self.model.lp.counts_rows = set(placement), False
        for cell, variable in self.model.x.items():
            self.model.lp.addConstraint(variable == int(cell in robots))
        with suppress(SolverError):
            outcome = solved(self.model, "highs", Settings(), now() + seconds)
            return outcome.claimed == Status.INFEASIBLE
        return False

    def text_of(self, name: str) -> str | None:
        """A row as its author wrote it. None for a variable's bound."""
        if self.model is None or (row := self.model.named_rows.get(name)) is None:
            return None
        text = row_text(row)
        if len(text) <= MAX_TEXT:
            return text
        return f"{text[: MAX_TEXT // 2].rpartition(' ')[0]} ... {text[-30:].partition(' ')[2]}"

    def _seconds(self) -> float:
        """One call may take half of the time that is left."""
        return max(min(self._deadline - now(), DEFAULT_SECONDS) / 2, LEAST_SECONDS)

    def _start_reading(self, lp: Lp, x: Variables, program: Program) -> None:
        named = {variable.name: variable for variable in x.values()} | lp.variablesDict()
        variable_of = {}
        for column, key in enumerate(program.keys.tolist()):
            name = program.variable_name(column)  # a digit is no variable of the model
            variable_of[key] = named[name] if name in named else lp.add_variable(name, 0, 1)
        encoding = program.problem.encoding
        integers: dict[Any, Form] = {
            lp.own_variables[name]: {
                None: low,
                **{variable_of[key]: worth for key, worth in encoding.digits[name].items()},
            }
            for name, (low, high) in encoding.variables.items()
            if (low, high) != (0, 1)
        }
        numbers = {variable: key for key, variable in variable_of.items()}
        given = lp.numConstraints()
        self._translator = Translator(lp, numbers, given, encoding.numbers.stop, integers)
        lp.counts_rows = True

    def _new_candidates(self) -> list[CandidateCut]:
        candidates: list[CandidateCut] = []
        if self._translator is not None:
            with self._guard():
                candidates.extend(self._translator.new_candidates())
        return candidates

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            with blamed(self._method.plugin), _interrupted_after(self._seconds()):
                yield
        except (UserCodeError, Stopped) as error:
            self.failure = self.failure or str(error)


def prove_with_rows(
    problem: Problem, method: Method, settings: Settings, limits: Limits, start: Verdict
) -> Iterator[Claim]:
    """The first claims come before the formulation's code has a chance to kill the process."""
    offer = Offer(method, for_user(problem, settings), limits)
    settings = settings if method.searches else Settings()  # or else they were a solver's
    unfinished = OwnRows(failure="formulate did not return")
    for claim in prove(problem, settings, Limits(deadline=0, began=limits.began), start):
        if claim.is_final and not method.searches:
            yield claim
            return
        yield replace(claim, statistics={**claim.statistics, "own_rows": unfinished})
    user_cuts = UserCuts(problem, offer)
    for each in user_cuts.claims(claim, settings, limits, start, decides_all=method.searches):
        statistics = {**each.statistics, **offer.size}
        claim = replace(each, seconds={"build": offer.build_seconds}, statistics=statistics)
        yield claim
    own = claim.statistics["own_rows"]
    if method.searches and (own.refuted or own.undecided) and offer.rejects(claim.placement):
        own = replace(own, notes=(*own.notes, f"This answer breaks the formulation. {CHANGES}"))
        yield replace(claim, statistics={**claim.statistics, "own_rows": own})


@contextmanager
def _interrupted_after(seconds: float) -> Iterator[None]:
    """For a worker's main thread. A loop that swallows the exception gets another."""

    def interrupt(*_: object) -> None:
        raise Stopped(f"it was still running after {seconds:.1f} s, half of the time that was left")

    earlier = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)
