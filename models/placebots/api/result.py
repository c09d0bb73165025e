"""What a method's run comes to, once the verifier has spoken."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress, repeat
from os import PathLike
from typing import TYPE_CHECKING, Any

from placebots.errors import InputError
from placebots.io.files import save
from placebots.limits import LOADING, now
from placebots.model.board import Board, Cell, Cells
from placebots.model.certificate import Certificate, Lemmas
from placebots.model.claim import CHANGES, PROVED_STATUSES, SCHEMA, Claim, OwnRows, Status
from placebots.model.count import Count
from placebots.model.rules import GOALS, Rules
from placebots.model.tables import Number, by_index, exact, to_json
from placebots.problem import Problem
from placebots.run.completion import completed
from placebots.run.methods import Method
from placebots.run.runner import Best, Run
from placebots.verifier import Verdict

if TYPE_CHECKING:
    from matplotlib.axes import Axes


MODEL_FIELDS = (
    "variables",
    "constraints",
    "nonzeros",
    "lp_bound",
    "lp_gap",
    "solver_bound",
    "nodes",
)
CUT_FIELDS = ("rounds", "cuts", "lp_bound_before")
GAP_FIELDS = ("lp_gap_best", "gap_closed")


def _pairs(cells: Cells | None) -> list[list[int]] | None:
    return None if cells is None else cells.to_json()


@dataclass(frozen=True, kw_only=True)
class Result:
    """One method's answer on one board, as the verifier found it.

    Attributes
    ----------
    status
        The verdict: `optimal` or `infeasible`, which are proved; `feasible`, a legal
        placement not proved best; `unknown`, no placement; `invalid`, an illegal placement or a
        false claim; `error`, a method that failed.
    claimed
        What the method itself said of its answer.
    value
        The number of robots, or of watched cells, or their exact weight.
    bound
        It is proved that no placement beats this value.
    reason
        Why the answer is not proved.
    board, rules, method
        The problem, and the name of the method.
    timed_out
        The time limit stopped the method.
    seconds
        The time to `build`, to `solve`, and to `verify`, which includes finding the certificate.
    variables, constraints, nonzeros, lp_bound, lp_gap, solver_bound, nodes
        The model's and the solver's own figures. They are not proved.
    lp_gap_best, gap_closed
        From `compare`: the LP gap to the best placement that any method found, and the share of
        the first formulation's gap that this one closes. They need no proved optimum.
    rounds, cuts, lp_bound_before
        Of a formulation with `separate`: how often it cut the LP's point off, the rows that it
        added, and the LP bound without them.
    params
        The parameters that the solver was given.
    own_rows
        The `OwnRows` that say what the prover made of the formulation's rows, or None.
    shared
        How many cases one run of a solver answered. If it is above 1, the time to `solve` is an
        equal share of that run's.

    Examples
    --------
    >>> result = placebots.solve(placebots.Board.parse("oo\\no*"))
    >>> result.status, result.value, result.placement
    ('optimal', 2, ((0, 1), (1, 0)))
    """

    board: Board = field(repr=False)
    rules: Rules = field(repr=False)
    method: str
    status: str
    claimed: str
    value: Number | None = None
    bound: Number | None = None
    reason: str | None = None
    seconds: Mapping[str, float] = field(default_factory=dict, repr=False, compare=False)
    timed_out: bool = field(default=False, repr=False)
    variables: int | None = field(default=None, repr=False)
    constraints: int | None = field(default=None, repr=False)
    nonzeros: int | None = field(default=None, repr=False)
    lp_bound: float | None = field(default=None, repr=False)
    lp_gap: float | None = field(default=None, repr=False)
    lp_gap_best: float | None = field(default=None, repr=False)
    gap_closed: float | None = field(default=None, repr=False)
    solver_bound: float | None = field(default=None, repr=False)
    nodes: int | None = field(default=None, repr=False)
    rounds: int | None = field(default=None, repr=False)
    cuts: int | None = field(default=None, repr=False)
    lp_bound_before: float | None = field(default=None, repr=False)
    params: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    shared: int = field(default=1, repr=False, compare=False)
    own_rows: OwnRows | None = field(default=None, repr=False, compare=False)
    # Packed, and unpacked by the properties below only if someone looks.
    _placement: Cells | None = field(default=None, repr=False)
    _better: Verdict | None = field(default=None, repr=False)
    _certificate: Certificate | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        # Users get plain strings, which print and pickle without this package.
        object.__setattr__(self, "status", str(self.status))
        object.__setattr__(self, "claimed", str(self.claimed))

    @property
    def proved(self) -> bool:
        """The status is `optimal` or `infeasible`."""
        return self.status in PROVED_STATUSES

    @cached_property
    def placement(self) -> tuple[Cell, ...] | None:
        """The robots as (row, col), sorted; None if the method placed none."""
        return None if self._placement is None else tuple(sorted(self._placement))

    @cached_property
    def assignment(self) -> dict[str, int] | None:
        """The value of each variable of the constraints, by name; None if there is no placement."""
        return None if self._placement is None else dict(self._placement.assignment)

    @cached_property
    def positions(self) -> tuple[tuple[float, float], ...] | None:
        """The x and y of each robot in `placement`, as `Board.position` gives them."""
        return None if self.placement is None else tuple(map(self.board.position, self.placement))

    @cached_property
    def share(self) -> float | None:
        """Under the goal `cover`, the value as a share of what watching every cell would give."""
        if self.value is None or not self.rules.aim.counts_watched_cells or self.rules.objective:
            return None
        weights = repeat(1) if self.rules.weights is None else chain(*self.rules.weights)
        whole = sum(compress(weights, by_index(self.rules.demand, self.board)))
        return float(self.value) / float(whole) if whole else 1.0

    @cached_property
    def unmet(self) -> tuple[Cell, ...]:
        """The cells at fault in an `infeasible` result: fewer sites see each than it demands."""
        rules = self.rules
        if self.status != Status.INFEASIBLE or not GOALS[rules.goal].watches_every_cell:
            return ()
        if rules.sites is None and rules.highest_demand <= 1:  # each cell can watch itself
            return ()
        from placebots.problem.sight_index import SightIndex

        cells = SightIndex(Problem(self.board, rules)).unmeetable()
        return tuple(divmod(at, self.board.cols) for at in cells)

    @cached_property
    def floor_summary(self) -> str | None:
        """For sensors on a plan, a line on what is proved and on what was not taken as floor."""
        from placebots.problem.summary import floor_in_words

        return floor_in_words(self)

    @cached_property
    def better(self) -> tuple[Cell, ...] | None:
        """A legal placement that beats this one, if one turned up."""
        return None if self._better is None else tuple(sorted(self._better.placement or ()))

    @cached_property
    def certificate(self) -> dict[str, Any] | None:
        """The proof of `bound`, or of `infeasible`, as plain JSON data."""
        return None if self._certificate is None else self._certificate.to_json()

    @property
    def proof_steps(self) -> int | None:
        """The lemmas and the nodes of all trees in a certificate of the kind `lemmas`."""
        if not isinstance(proof := self._certificate, Lemmas):
            return None
        return len(proof.lemmas) + len(proof.all_nodes)

    def to_dict(self, case: int = 1, *, model: bool = False) -> dict[str, Any]:
        """The stored form, which `placebots.check` reads. `model` adds compare's fields."""
        stored = {
            "schema": SCHEMA,
            "case": case,
            "board": self.board.sha256,
            "reading": self.board.reading.to_dict(),
            "rules": self.rules.to_dict(),
            "method": self.method,
            "status": self.status,
            "claimed": self.claimed,
            "value": to_json(self.value),
            "bound": to_json(self.bound),
            "reason": self.reason,
            "timed_out": self.timed_out,
            "placement": _pairs(self._placement),
            "better": _pairs(self._better.placement if self._better else None),
            "certificate": self._certificate and self._certificate.to_json(),
            "seconds": {phase: round(time, 6) for phase, time in self.seconds.items()},
            "shared": self.shared,
            "params": dict(self.params),
            "own_rows": self.own_rows and self.own_rows.to_dict(),
        }
        if self.board.frame is not None:
            stored["unit"] = self.board.frame.unit
            stored["positions"] = None if self.positions is None else [*map(list, self.positions)]
        if self.rules.constraints is not None:
            stored["assignment"] = self.assignment and dict(self.assignment)
            if self._better is not None and self._better.placement is not None:
                stored["better_assignment"] = dict(self._better.placement.assignment)
        if self.unmet:
            stored["unmet"] = [*map(list, self.unmet)]
        if model:
            stored |= {
                name: getattr(self, name) for name in (*MODEL_FIELDS, *CUT_FIELDS, *GAP_FIELDS)
            }
            stored["proof_steps"] = self.proof_steps
        return stored

    def plot(self, ax: "Axes | None" = None, *, beams: bool = True) -> "Axes":
        """Draw the map with its robots, a title and a legend.

        Parameters
        ----------
        ax
            The Matplotlib axes to draw on. By default those of a new pyplot figure.
        beams
            Whether to draw the lasers. Maps larger than 64×64 never show them.

        Returns
        -------
        matplotlib.axes.Axes
            The axes, on which the cell (row, col) has its centre at x = col and y = row.

        Raises
        ------
        InputError
            If `ax` is not one set of axes.

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> result = placebots.solve(placebots.Board.parse("o#o"))
        >>> result.plot(Figure().add_subplot()).get_title()
        '2 robots: optimal'
        """
        from placebots.plot.figure import plot

        return plot(self, ax, beams)

    def save_picture(self, path: str | PathLike[str], *, beams: bool = True) -> None:
        """Write what `plot` draws to a file whose name ends in `.svg`, `.png` or `.pdf`.

        With `beams`, each of up to 24 sensors also gets a small picture of all that it sees.
        """
        from placebots.plot.figure import save_result

        save_result(self, path, beams)

    def save_positions(self, path: str | PathLike[str]) -> None:
        """Write the robots as CSV, with the columns `row`, `col`, `x`, `y` and `number`.

        They are in the order of `placement`, by which a picture numbers them too. With no legal
        placement, it raises `InputError` and leaves the file alone.
        """
        from placebots.io.positions import save_positions

        self._require_placement(path)
        save_positions(self, path)

    def save_vertices(self, path: str | PathLike[str]) -> None:
        """Write a solution in PACE's format: the number of robots, then a vertex on each line.

        Vertices count from 1, in the order of `Board.vertices`. With no legal placement, it raises
        `InputError` and leaves the file alone.
        """
        self._require_placement(path)
        robots = set(self.placement or ())
        taken = [number for number, cell in enumerate(self.board.vertices, 1) if cell in robots]
        save(path, "".join(f"{number}\n" for number in [len(taken), *taken]).encode())

    def _require_placement(self, path: str | PathLike[str]) -> None:
        if self.status not in (Status.OPTIMAL, Status.FEASIBLE):
            raise InputError(f"{path} is not written, as there is no legal placement")

    def _repr_png_(self) -> bytes:
        from placebots.plot.figure import thumbnail

        return thumbnail(self.board, self)


def as_result(problem: Problem, method: str, claim: Claim, verdict: Verdict) -> Result:
    return Result(
        board=problem.board,
        rules=problem.rules,
        method=method,
        status=verdict.status,
        claimed=claim.claimed,
        value=None if verdict.value is None else exact(verdict.value),
        bound=None if verdict.bound is None else exact(verdict.bound),
        reason=verdict.reason,
        seconds={"build": 0.0, "solve": 0.0, "verify": 0.0, **claim.seconds},
        timed_out=claim.timed_out,
        _placement=verdict.placement,
        _better=verdict.better,
        _certificate=verdict.certificate,
        **claim.statistics,
    )


def result_of(run: Run, method: Method, claim: Claim, known: Best | None = None) -> Result:
    """Let the verifier decide on the method's claim. See `Run.decide`."""
    began = now()
    left = run.settings.time_limit and max(run.limits.seconds_left, LOADING)
    claim = completed(run.problem, claim, left)
    verdict = run.decide(method, claim, known)
    claim = replace(claim, seconds={**claim.seconds, "verify": now() - began})
    result = as_result(run.problem, method.name, claim, verdict)
    if method.is_model and method.plugin and verdict.better is not None and verdict.failed:
        hint = f"That placement breaks the formulation, if its solver is right. {CHANGES}"
        result = replace(result, reason=f"{result.reason}. {hint}")
    own_rows = run.latest.statistics.get("own_rows")
    if own_rows is not None or run.settings.params:
        result = replace(result, own_rows=own_rows, params=dict(run.settings.params))
    if run.limits.interrupted:
        raise Interrupted(result)
    return result


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a search.

    Attributes
    ----------
    result
        The best `Result` so far, checked like any other.

    Examples
    --------
    >>> try:
    ...     result = placebots.solve(placebots.Board.parse("oo\\no*"))
    ... except placebots.Interrupted as interrupted:
    ...     result = interrupted.result
    """

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result


@dataclass(frozen=True)
class Agreement:
    """Several methods' results on one board. It is true if they agree, and nothing differs.

    Attributes
    ----------
    results
        One for each method.
    differs
        What the results prove wrong with the answer that `verify` was told to expect, or None.

    Examples
    --------
    >>> agreement = placebots.verify(placebots.Board.parse("o#o"), ["kuhn", "matching"])
    >>> agreement.agree, agreement.value
    (True, 2)
    """

    results: tuple[Result, ...]
    differs: str | None = None

    @property
    def agree(self) -> bool:
        """Every method reached one answer, and each is proved."""
        return all(result.proved and result.value == self.value for result in self.results)

    def __bool__(self) -> bool:
        """So that `assert verify(board)` can fail."""
        return self.agree and self.differs is None

    @property
    def value(self) -> Number | None:
        """The optimum, if any method's answer is proved."""
        optima = (result.value for result in self.results if result.status == Status.OPTIMAL)
        return next(optima, None)

    def to_dict(self, case: int = 1) -> dict[str, Any]:
        """The stored form, as `verify --json` prints it."""
        return {
            "schema": SCHEMA,
            "case": case,
            "agree": self.agree,
            "value": to_json(self.value),
            "results": [result.to_dict(case) for result in self.results],
        }


@dataclass(frozen=True, kw_only=True)
class CheckedCount(Count, Result):
    """What `check` makes of a count: a `Count` that holds only what the verifier confirmed.

    It also has the fields of a `Result`, like every answer of `check`. Its `status` is `optimal`
    only if the list is complete, and its `placement` is the first of the list.

    Examples
    --------
    >>> square = placebots.Board.parse("oo\\noo")
    >>> checked = placebots.check(square, placebots.count(square).to_dict())
    >>> checked.status, checked.count, checked.distinct
    ('optimal', 2, 1)
    """

    def to_dict(self, case: int = 1, *, model: bool = False) -> dict[str, Any]:
        """The stored form of a count, with the fields of a result. `placebots.check` reads it."""
        return Result.to_dict(self, case, model=model) | Count.to_dict(self, case)
