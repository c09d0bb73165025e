"""The public ways to run one method, and to prove its answer."""

from collections.abc import Callable, Iterator, Sequence

from placebots.compiled import expect_soon
from placebots.reduction.problem import Problem, fresh
from placebots.solving.admission import admit, admit_each, default_method
from placebots.solving.catalog import MethodSpec, resolve
from placebots.solving.control import Control, Params
from placebots.solving.options import Options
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
        a proof ends after 60 s.
    seed
        Seeds the method, and permutes a model's rows and columns.
    threads
        For a solver.
    profile
        A solver's settings: `default`, `bare` or `tuned`. By default the fastest.
    params
        A solver's parameters, in its own names, such as `{"maxNodes": 100}` for CBC.
    log
        Stream a solver's log to standard error.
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
    problem = Problem(board, checked_rules(rules, board))
    options = Options(time_limit, profile, seed, threads)
    chosen = default_method(problem) if method is None else resolve(method)
    admit(problem, [chosen])
    (chosen,) = Control(params, log).over([chosen])
    return run(problem, chosen, options, watcher=progress)


def solve_each(
    problems: Sequence[Problem],
    method: MethodSpec | None = None,
    *,
    time_limit: float | None = None,
    seed: int | None = None,
    threads: int = 1,
    profile: str | None = None,
    params: Params | None = None,
    log: bool = False,
    progress: Callable[[Progress], object] | None = None,
) -> Iterator[Result]:
    """`solve` several problems in turn, once all of them are found fit to run.

    Parameters
    ----------
    problems
        Each is a `Problem(board, rules)`.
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
    named = None if method is None else resolve(method)
    admitted = admit_each(problems, lambda problem: [named or default_method(problem)])
    expect_soon(sum(len(problem.board.cells) for problem, _ in admitted))
    control = Control(params, log)
    admitted = [(problem, control.over(methods)) for problem, methods in admitted]
    return (run(fresh(each), chosen, options, watcher=progress) for each, (chosen,) in admitted)
