"""The public ways to run one method, and to prove its answer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from placebots.api.result import Result, as_result, result_of
from placebots.errors import whole
from placebots.io.files import StrPath
from placebots.model.board import Board
from placebots.model.claim import Claim, Progress
from placebots.model.rules import Rules, checked_rules
from placebots.model.settings import ONE_THREAD, Params, Settings
from placebots.problem import Problem
from placebots.run.methods import MethodSpec, resolve
from placebots.run.plan import Case, default_method, only_case, plan
from placebots.run.problems import problem_of
from placebots.run.runner import Run
from placebots.verifier import NOTHING, Verdict

if TYPE_CHECKING:
    from placebots.api.checkpoint import Resume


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
    resume: "Resume | None" = None,
    checkpoint: StrPath | None = None,
    scheduler: str | None = None,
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
        How many cores a solver may use, or `branch-and-cut`.
    profile
        A solver's settings: `default`, `bare` or `tuned`. By default the fastest. Under `bare`,
        `branch-and-cut` uses no cuts, no heuristics and no first bounds.
    params
        A solver's parameters, in its own names, such as `{"maxNodes": 100}` for CBC. Those of
        `branch-and-cut` are `cuts` and `heuristics`, each `off` or some names, and `nodes`.
    log
        Stream a solver's log to standard error, or the search's with its statistics.
    progress
        Called with a `Progress` whenever a search improves its value or its bound, and now and
        then between.
    resume
        What to go on from: a `Result` of this map and these rules, its stored dict, a placement,
        or a file that `check` takes. The verifier checks it first, outside the time limit. The
        value and the bound never get worse.
    checkpoint
        A file that always holds the best result so far. If it is there, the run goes on from it.
        With this or `resume`, checking a large proof may go past the time limit.
    scheduler
        The address of a Dask cluster, whose workers share the search of `branch-and-cut`.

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
    with only_case():
        (result,) = solve_each(
            problems,
            method,
            time_limit=time_limit,
            seed=seed,
            threads=threads,
            profile=profile,
            params=params,
            log=log,
            progress=progress,
            resume=resume,
            checkpoint=checkpoint,
            scheduler=scheduler,
        )
    return result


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
    resume: "Resume | None" = None,
    checkpoint: StrPath | None = None,
    scheduler: str | None = None,
    case: int | None = None,
) -> Iterator[Result]:
    """`solve` several problems in turn, once all of them are found fit to run.

    On thousands of small maps this is many times as fast as `solve` in a loop, since it knows
    that compiled code will pay.

    Parameters
    ----------
    problems
        Each is a `Problem(board, rules)`. Its `time_limit`, `seed` and `threads` count where
        this call gives none.
    method, time_limit, seed, threads, profile, params, log, progress, scheduler
        As for `solve`. The time limit is for each problem.
    resume, checkpoint
        As for `solve`. The files have an answer for each problem.
    case
        Solve only this problem, from 1.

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
    settings = Settings(time_limit, profile, seed, threads, params or {}, log, scheduler)
    if checkpoint is not None:
        settings = replace(settings, resumable=True)
    named = None if method is None else resolve(method)
    first = 1 if case is None else whole("the case", case, 1, len(problems))
    chosen = problems if case is None else [problems[first - 1]]
    cases = plan(chosen, lambda problem: [named or default_method(problem)], settings, first)
    numbered = dict(enumerate(cases, first))
    starts: dict[int, Verdict] = {}
    file = None
    with ExitStack() as stack:
        if cases and (resume is not None or checkpoint is not None):
            from placebots.api.check import own_cells
            from placebots.api.checkpoint import Checkpoint, answers_in, warm_start

            given, problems = problems, list(problems)
            for number, each in numbered.items():  # a plan's board is its floor by now
                problems[number - 1] = each.problem()
            sources = [answers_in(resume, problems, case, checkpoint)]
            for number, each in numbered.items():
                if number in sources[0] and (own := own_cells(each.board, sources[0][number][0])):
                    rules = problem_of(each.board, given[number - 1].rules, time_limit, own).rules
                    numbered[number] = each._replace(rules=rules)
            if checkpoint is not None:
                problems = [  # each has a line, with its constraints as data
                    numbered[n].problem() if n in numbered else problem_of(each.board, each.rules)
                    for n, each in enumerate(problems, 1)
                ]
                file = stack.enter_context(closing(Checkpoint(checkpoint, problems, settings)))
                sources.append(file.saved)
            starts = {n: warm_start(n, each, *sources) for n, each in numbered.items()}
        lock = stack.pop_all()

    def results() -> Iterator[Result]:
        with lock:
            for number, each in numbered.items():
                keep = partial(file.keep, number) if file else None
                try:
                    result = _solve(each, starts.pop(number, NOTHING), progress, keep)
                except KeyboardInterrupt as stop:
                    if keep:
                        keep(getattr(stop, "result", None), at_once=True)
                    raise
                if keep:
                    keep(result, at_once=each is cases[-1])
                if each is cases[-1]:  # the caller need not come back for the end
                    lock.close()
                yield result

    return results()


def _solve(
    case: Case,
    start: Verdict,
    progress: Callable[[Progress], object] | None,
    keep: Callable[[Result], None] | None,
) -> Result:
    problem = case.problem()
    ((method, settings),) = case.runs.items()
    if start.proved:
        return as_result(problem, method.name, Claim(start.status), start)

    def on_update(claim: Claim, best: Verdict) -> None:
        if progress is not None and claim.progress is not None:
            progress(claim.progress)
        if keep is not None and best.placement is not None:
            keep(as_result(problem, method.name, claim, best))

    with Run(problem, settings, start, on_update) as run:
        run.load(method)
        return result_of(run, method, run.claim(method))
