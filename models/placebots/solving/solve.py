"""The public ways to run one method, and to prove its answer."""

from collections.abc import Callable, Iterator, Sequence

from placebots.reduction.problem import Problem
from placebots.solving.admission import default_method
from placebots.solving.catalog import MethodSpec, resolve
from placebots.solving.control import Control, Params
from placebots.solving.following import Watcher
from placebots.solving.options import ONE_THREAD, Options
from placebots.solving.planning import only_case, plan
from placebots.solving.running import run
from placebots.values.board import Board
from placebots.values.result import Progress, Result
from placebots.values.rules import Rules, checked_rules


def solve(
    board: Board,
    method: MethodSpec | None = None,
    *,
    rules: Rules | None = None,
    time_limit: float | None = None,
    seed: int | None = None,
    threads: int = 1,
    profile: str | None = None,
    params: Params | None = None,
    log: bool = False,
    progress: Callable[[Progress], object] | None = None,
) -> Result:
    """Find the best placement, and prove that it is the best.

    Parameters
    ----------
    board
        The map.
    method
        A name from `methods()`, a file, or a function of your own. By default the fastest that
        applies: `matching`, `maxflow` or `branch-and-cut`.
    rules
        By default those of ZOJ 1654.
    time_limit
        Seconds for the method and the proof together, met within 2 s. Without one, a search for
        a proof ends after 60 s, unless it has a limit of `nodes`.
    seed
        Seeds the method, and permutes a model's rows and columns.
    threads
        For a solver.
    profile
        A solver's settings: `default`, `bare` or `tuned`. By default the fastest. Under `bare`,
        `branch-and-cut` uses no cuts, no heuristics and no first bounds.
    params
        A solver's parameters, in its own names, such as `{"maxNodes": 100}` for CBC. Those of
        `branch-and-cut` are `cuts` and `heuristics`, each `off` or some names, and `nodes`.
    log
        Stream a solver's log to standard error, or the search's with its statistics.
    progress
        Called with a `Progress` whenever a search improves its value or its bound.

    Returns
    -------
    Result
        A method that fails raises nothing: its result says so.

    Raises
    ------
    InputError
        If an argument is wrong, the method does not apply, or the map is too large for it.
    Interrupted
        On Ctrl-C during a search. It holds the best result so far.

    Examples
    --------
    >>> (chessboard,) = placebots.generate("open", 8)
    >>> result = placebots.solve(chessboard, rules=placebots.Rules("king"))
    >>> result.status, result.value
    ('optimal', 16)
    """
    problems = [Problem(board, checked_rules(rules, board))]
    options = Options(time_limit, profile, seed, threads)
    with only_case():
        return next(_results(problems, method, options, Control(params, log), progress))


def solve_each(
    problems: Sequence[Problem],
    method: MethodSpec | None = None,
    *,
    time_limit: float | None = None,
    seed: int | None = None,
    threads: int = ONE_THREAD,
    profile: str | None = None,
    params: Params | None = None,
    log: bool = False,
    progress: Callable[[Progress], object] | None = None,
) -> Iterator[Result]:
    """`solve` several problems in turn, once all of them are found fit to run.

    On thousands of small maps this is many times as fast as `solve` in a loop, since it knows
    that compiled code will pay.

    Parameters
    ----------
    problems
        Each is a `Problem(board, rules)`. Its `time_limit`, `seed` and `threads` count where
        this call gives none.
    method, time_limit, seed, threads, profile, params, log, progress
        As for `solve`. The time limit is for each problem.

    Returns
    -------
    Iterator[Result]
        Each result as soon as it is ready.

    Raises
    ------
    InputError
        Before anything runs. If one problem is at fault, `case` is its number, from 1.

    Examples
    --------
    >>> boards = placebots.read("instances/zoj1654-sample.txt")
    >>> problems = [placebots.Problem(board, placebots.Rules()) for board in boards]
    >>> [result.value for result in placebots.solve_each(problems)]
    [3, 5]
    """
    options = Options(time_limit, profile, seed, threads)
    return _results(problems, method, options, Control(params, log), progress)


def _results(
    problems: Sequence[Problem],
    method: MethodSpec | None,
    options: Options,
    control: Control,
    watcher: Watcher | None,
) -> Iterator[Result]:
    named = None if method is None else resolve(method)
    cases = plan(problems, lambda problem: [named or default_method(problem)], options, control)
    return (run(case.problem(), case.methods[0], case.options, watcher=watcher) for case in cases)
