"""The public ways to run independent methods, and to prove that they agree."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from placebots.api.check import first_fault
from placebots.api.result import Agreement, Result, result_of
from placebots.errors import InputError
from placebots.io.answers import StatedAnswer
from placebots.model.board import Board
from placebots.model.rules import Rules
from placebots.model.settings import ONE_THREAD, Params, Settings
from placebots.problem import Problem
from placebots.run.batching import batched_claims
from placebots.run.methods import MethodSpec, resolve_all
from placebots.run.plan import Case, independent_methods, only_case, plan
from placebots.run.problems import problem_of
from placebots.run.runner import Best, Run


def verify(
    board: Board,
    methods: Iterable[MethodSpec] | None = None,
    *,
    rules: Rules | None = None,
    time_limit: float | None = None,
    seed: int | None = None,
    threads: int = 1,
    params: Params | None = None,
    log: bool = False,
) -> Agreement:
    """Run independent methods, and prove each one's answer.

    Parameters
    ----------
    board
        The map.
    methods
        By default the integer program, max-flow and matching, as far as they apply; beyond flow,
        the integer program on CBC and on CP-SAT.
    rules, time_limit, seed, threads
        As for `solve`. The time limit is for each method.
    params, log
        As for `compare`.

    Returns
    -------
    Agreement
        It is true if every answer is proved.

    Raises
    ------
    InputError
        If an argument is wrong, a method does not apply, or the map is too large for it.

    Examples
    --------
    >>> agreement = placebots.verify(placebots.Board.parse("o*o\\noo#"))
    >>> [(result.method, result.value) for result in agreement.results]
    [('blocks:cbc', 2), ('maxflow', 2), ('matching', 2)]
    """
    problems = [problem_of(board, rules, time_limit)]
    with only_case():
        (agreement,) = verify_each(
            problems,
            methods,
            time_limit=time_limit,
            seed=seed,
            threads=threads,
            params=params,
            log=log,
        )
    return agreement


def verify_each(
    problems: Sequence[Problem],
    methods: Iterable[MethodSpec] | None = None,
    *,
    expected: Sequence[StatedAnswer] | None = None,
    time_limit: float | None = None,
    seed: int | None = None,
    threads: int = ONE_THREAD,
    params: Params | None = None,
    log: bool = False,
    progress: Callable[[str], object] = lambda _: None,
) -> Iterator[Agreement]:
    """`verify` several problems in turn, once all of them are found fit to run.

    Many small maps of rooks or bishops share each run of a solver, which is several times as
    fast. Each is still proved alone, and its result's `shared` says how many shared its time.

    Parameters
    ----------
    problems
        As for `solve_each`.
    methods, time_limit, seed, threads, params, log
        As for `verify`.
    expected
        Someone's answers, from `read_expected`. An agreement's `differs` says what is wrong.
    progress
        Called with each method's name before it runs.

    Returns
    -------
    Iterator[Agreement]
        Each as soon as it is ready.

    Raises
    ------
    InputError
        Before anything runs. If one problem is at fault, `case` is its number, from 1.

    Examples
    --------
    >>> boards = placebots.read("instances/zoj1654-sample.txt")
    >>> all(placebots.verify_each([placebots.Problem(b, placebots.Rules()) for b in boards]))
    True
    """
    if expected is not None and len(expected) != len(problems):
        raise InputError(f"there are {len(problems)} problems and {len(expected)} expected answers")
    settings = Settings(time_limit, None, seed, threads, params or {}, log)
    named = resolve_all(methods)
    cases = plan(problems, lambda problem: named or independent_methods(problem), settings)
    outcomes = _results(cases, progress)
    if expected is None:
        return map(Agreement, outcomes)
    pairs = zip(outcomes, expected, strict=True)
    return (Agreement(results, first_fault(answer, results)) for results, answer in pairs)


def _results(
    cases: Sequence[Case], progress: Callable[[str], object]
) -> Iterator[tuple[Result, ...]]:
    for case, claims in zip(cases, batched_claims(cases), strict=True):
        best = Best(case.board, case.rules)  # the first proof serves every method
        results = []
        for method, settings in case.runs.items():
            progress(method.name)
            result = None
            if method in claims:  # with no time limit, so that the cover is found in this process
                with Run(case.problem(), Settings(workload=settings.workload)) as run:
                    result = result_of(run, method, claims[method], best)
            if result is None or not result.proved:
                with Run(case.problem(), settings) as run:
                    run.load(method)
                    result = result_of(run, method, run.claim(method), best)
            results.append(result)
        yield tuple(results)
