"""`compare`: run several methods on one problem, with each model's size, LP bound and gaps."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from placebots.api.result import CUT_FIELDS, GAP_FIELDS, MODEL_FIELDS, Result, result_of
from placebots.formulations import FORMULATIONS
from placebots.lab.display import Described, Paragraph, Table, shown
from placebots.model.board import Board
from placebots.model.claim import Claim
from placebots.model.defaults import COMPARE_LIMIT
from placebots.model.rules import Rules
from placebots.model.settings import ONE_THREAD, Default, Params, Settings
from placebots.model.tables import Number, exact
from placebots.problem import Problem
from placebots.run.methods import SEARCH, Method, MethodSpec, resolve_all
from placebots.run.plan import Case, applicable, only_case, oversize, plan
from placebots.run.problems import problem_of
from placebots.run.runner import Best, Run
from placebots.text import csv_text, duration, plain
from placebots.verifier import Verdict

USUAL_LIMIT = Default(COMPARE_LIMIT)
USUAL_ALGORITHMS = ("matching", "maxflow")
CSV_FIELDS = (
    *("method", *MODEL_FIELDS, *GAP_FIELDS, *CUT_FIELDS),
    *("value", "bound", "status", "claimed", "timed_out", "proof_steps"),
)
LP_NOISE = 1e-6  # as a share of an LP bound
PHASES = ("build", "solve", "verify")
COLUMNS: dict[str, Callable[[Result], str]] = {
    "method": lambda r: r.method,
    "variables": lambda r: shown(r.variables),
    "constraints": lambda r: shown(r.constraints),
    "nonzeros": lambda r: shown(r.nonzeros),
    "LP before": lambda r: shown(r.lp_bound_before),
    "rounds": lambda r: shown(r.rounds),
    "cuts": lambda r: shown(r.cuts),
    "LP bound": lambda r: shown(r.lp_bound),
    "LP gap": lambda r: f"*{_percent(r.lp_gap_best)}" if _is_open(r) else _percent(r.lp_gap),
    "gap closed": lambda r: _percent(r.gap_closed),
    "value": lambda r: plain(r.value),
    "proved bound": lambda r: plain(r.bound),
    "proof steps": lambda r: shown(r.proof_steps),
    "solver bound": lambda r: shown(r.solver_bound),
    "nodes": lambda r: shown(r.nodes),
    "build": lambda r: duration(r.seconds["build"]),
    "solve": lambda r: duration(r.seconds["solve"]),
    "verdict": lambda r: f"{r.status} (time limit)" if r.timed_out else r.status,
}


class Comparison(list[Result], Described):
    """A list of results, one for each method, which prints and displays as a table.

    Attributes
    ----------
    notes
        Which default methods were left out, which LP bounds are impossible, and whether the
        gaps are measured to a placement that is not proved optimal.

    Examples
    --------
    >>> comparison = placebots.compare(placebots.Board.parse("oo"), ["blocks:cbc"])
    >>> str(comparison).split()[:4]
    ['method', 'variables', 'constraints', 'nonzeros']
    """

    notes: tuple[str, ...] = ()

    def _paragraphs(self) -> list[Paragraph]:
        hidden = set()
        if all(result.rounds is None for result in self):
            hidden |= {"LP before", "rounds", "cuts"}
        if sum(result.gap_closed is not None for result in self) < 2:
            hidden.add("gap closed")
        if not any(result.method.endswith(f":{SEARCH}") for result in self):
            hidden |= {"proved bound", "proof steps"}
        columns = {name: entry for name, entry in COLUMNS.items() if name not in hidden}
        rows = [[entry(result) for entry in columns.values()] for result in self]
        return [[Table([list(columns), *rows], self.notes)]]

    def to_csv(self, case: int = 1, *, heading: bool = True) -> str:
        """A line for each method, as `compare --csv` prints it."""
        records = [_record(case, result) for result in self]
        rows = [record.values() for record in records]
        return csv_text([*records[:1], *rows] if heading else rows)


def _record(case: int, result: Result) -> dict[str, object]:
    return {
        "case": case,
        **{name: getattr(result, name) for name in CSV_FIELDS},
        **{f"{phase}_seconds": round(result.seconds[phase], 6) for phase in PHASES},
        "params": " ".join(f"{name}={value}" for name, value in result.params.items()),
    }


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _is_open(result: Result) -> bool:
    return result.lp_gap is None and result.lp_gap_best is not None


def compare(
    board: Board,
    methods: Iterable[MethodSpec] | None = None,
    *,
    rules: Rules | None = None,
    time_limit: float | None = COMPARE_LIMIT,
    profile: str = "default",
    seed: int | None = None,
    threads: int = 1,
    params: Params | None = None,
    log: bool = False,
) -> Comparison:
    """Run methods on one map, and measure each model's size, LP bound and time.

    Libraries and compiled code are loaded before a method is timed, so the order does not matter.

    Parameters
    ----------
    board
        The map.
    methods
        By default max-flow, matching, and each formulation on CBC, as far as they apply and differ.
    rules, seed, threads, profile, log
        As for `solve`.
    time_limit
        Seconds for each method. Its LP may take half of them.
    params
        Parameters for every solver, or, named `SOLVER:NAME`, for one.

    Returns
    -------
    Comparison
        A list of results. `lp_gap` is negative if the LP bound is worse than a legal placement,
        which only a wrong model's can be. `gap_closed` is measured against the first formulation.

    Raises
    ------
    InputError
        If an argument is wrong, a method does not apply, or the map is too large for it.

    Examples
    --------
    >>> (board,) = placebots.generate("open", 4)
    >>> [each.lp_bound for each in placebots.compare(board, ["blocks:cbc", "pairwise:cbc"])]
    [4.0, 8.0]
    """
    problems = [problem_of(board, rules, time_limit)]
    settings = Settings(time_limit, profile, seed, threads, params or {}, log, timed=True)
    with only_case():
        return next(_comparisons(problems, methods, settings, lambda _: None))


def compare_each(
    problems: Sequence[Problem],
    methods: Iterable[MethodSpec] | None = None,
    *,
    time_limit: float | None = USUAL_LIMIT,
    profile: str = "default",
    seed: int | None = None,
    threads: int = ONE_THREAD,
    params: Params | None = None,
    log: bool = False,
    progress: Callable[[str], object] = lambda _: None,
) -> Iterator[Comparison]:
    """`compare` on several problems in turn, once all of them are found fit to run.

    Parameters
    ----------
    problems
        As for `solve_each`.
    methods, time_limit, profile, seed, threads, params, log
        As for `compare`.
    progress
        Called with each method's name before it runs.

    Returns
    -------
    Iterator[Comparison]
        Each as soon as it is ready.

    Raises
    ------
    InputError
        Before anything runs. If one problem is at fault, `case` is its number, from 1.

    Examples
    --------
    >>> boards = placebots.read("instances/zoj1654-sample.txt")
    >>> problems = [placebots.Problem(board, placebots.Rules()) for board in boards]
    >>> [each[0].lp_bound for each in placebots.compare_each(problems, "blocks:cbc")]
    [3.0, 5.0]
    """
    settings = Settings(time_limit, profile, seed, threads, params or {}, log, timed=True)
    return _comparisons(problems, methods, settings, progress)


def _comparisons(
    problems: Sequence[Problem],
    methods: Iterable[MethodSpec] | None,
    settings: Settings,
    progress: Callable[[str], object],
) -> Iterator[Comparison]:
    named = resolve_all(methods)
    cases = plan(problems, lambda problem: named or _default_methods(problem), settings)

    def comparison(case: Case) -> Comparison:
        problem = case.problem()
        results: list[Result] = []
        best = Best(case.board, case.rules)
        for method, own in case.runs.items():
            progress(method.name)
            results.append(_measure(case.problem(), method, own, best))
        return _with_gaps(problem, results, best.verdict, [] if named else _left_out(problem))

    return map(comparison, cases)


def _usual_methods(problem: Problem) -> list[Method]:
    return [
        method
        for method in applicable(problem)
        if method.name in USUAL_ALGORITHMS
        or (method.formulation and FORMULATIONS[method.formulation].is_distinct(problem))
    ]


def _default_methods(problem: Problem) -> list[Method]:
    """Those that fit the map's size. If none does, all of them, so that `plan` gives the reason."""
    usual = _usual_methods(problem)
    return [method for method in usual if not oversize(method, problem)] or usual


def _left_out(problem: Problem) -> list[str]:
    reasons = {method.name: oversize(method, problem) for method in _usual_methods(problem)}
    return [f"{name} is left out: {reason}" for name, reason in reasons.items() if reason]


def _measure(problem: Problem, method: Method, settings: Settings, known: Best) -> Result:
    with Run(problem, settings) as run:
        run.load(method)
        if not method.is_model:
            return result_of(run, method, run.claim(method), known)
        # The relaxation goes first, so that a method that times out still has its LP bound.
        half = settings.time_limit and settings.time_limit / 2
        relaxed = run.claim(
            method.relaxed, replace(settings, time_limit=half, params={}, log=False)
        )
        claim = relaxed if run.killed else run.claim(method)
        cuts = {name: relaxed.statistics.get(name) for name in CUT_FIELDS}
        statistics = {**claim.statistics, **cuts, "lp_bound": lp_bound(relaxed)}
        return result_of(run, method, replace(claim, statistics=statistics), known)


def lp_bound(relaxed: Claim) -> float | None:
    return None if relaxed.timed_out else relaxed.statistics.get("solver_bound")


def lp_gap(bound: float | None, optimum: Number | float | None, sense: int) -> float | None:
    """How much better than the optimum the LP bound is, as a share of it. `sense` is the goal's."""
    if bound is None or optimum is None or (optimum == 0 and bound != 0):
        return None
    return round(sense * (bound - float(optimum)) / (abs(float(optimum)) or 1), 9) + 0.0


def is_beaten(bound: float | None, value: Number | float | None, sense: int) -> bool:
    """Whether a legal placement's value is better than the LP bound, so that the model is wrong."""
    if bound is None or value is None:
        return False
    return sense * (float(value) - bound) > LP_NOISE * (abs(float(value)) or 1)


def gap_closed(
    bound: float | None, baseline: float | None, best: Number | float | None, sense: int
) -> float | None:
    """The share of the way from the baseline's LP bound to the best value that `bound` goes."""
    if bound is None or baseline is None or best is None:
        return None
    gap = baseline - float(best)
    if sense * gap <= LP_NOISE * max(abs(baseline), 1):
        return None
    return round((baseline - bound) / gap, 6) + 0.0


def _with_gaps(
    problem: Problem, results: list[Result], known: Verdict, notes: list[str]
) -> Comparison:
    sense = problem.goal.sense
    best = None if known.value is None else exact(known.value)
    optimum = best if known.proved else None
    baseline = next((result.lp_bound for result in results if result.variables is not None), None)
    comparison = Comparison()
    for result in results:
        gap = lp_gap(result.lp_bound, optimum, sense)
        to_best = lp_gap(result.lp_bound, best, sense)
        closed = gap_closed(result.lp_bound, baseline, best, sense)
        comparison.append(replace(result, lp_gap=gap, lp_gap_best=to_best, gap_closed=closed))
        if is_beaten(result.lp_bound, best, sense):
            beating = "the optimum," if optimum is not None else "a legal placement of value"
            notes.append(
                f"{result.method} is wrong: its LP bound of {shown(result.lp_bound)} "
                f"rules out {beating} {plain(best)}"
            )
    if any(map(_is_open, comparison)):
        notes.append(f"* no optimum is proved, so gaps are to the best value found, {plain(best)}")
    comparison.notes = tuple(notes)
    return comparison
