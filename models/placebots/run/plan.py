"""From a call's arguments to its cases. Nothing runs unless all of them can."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from placebots import solvers
from placebots.errors import CaseError, InputError, warn
from placebots.formulations import FORMULATIONS, too_large
from placebots.limits import LOADING, now
from placebots.model.board import Board
from placebots.model.rules import Rules
from placebots.model.settings import Default, Settings
from placebots.model.tables import by_index
from placebots.problem import Problem, Shape, count_memberships, count_nonzeros
from placebots.run.methods import ALGORITHMS, MAX_OBJECT_CELLS, SEARCH, Method, resolve
from placebots.run.problems import problem_of
from placebots.verifier import Rejected, check_pins, check_understood

MAX_FLOOR_CELLS = 25_000_000  # pixels of a plan, of which few are sites
MAX_PROVER_NONZEROS = 20_000_000


class Case(NamedTuple):
    """What to solve, with what, and how. It holds nothing that was worked out from the map."""

    board: Board
    rules: Rules
    runs: dict[Method, Settings]

    def problem(self) -> Problem:
        """A new one for each run, since its parts fill memory and would flatter a timing."""
        return Problem(self.board, self.rules)


def plan(
    problems: Sequence[Problem],
    choose: Callable[[Problem], list[Method]],
    settings: Settings,
    first: int = 1,
) -> list[Case]:
    """`first` is the number by which a refusal names the first problem."""
    for given in problems:
        if not isinstance(given, Problem):
            raise InputError(f"expected a Problem(board, rules), not {type(given).__name__}")
    admitted = []
    for number, given in enumerate(problems, first):
        try:
            own, began = _with_own(settings, given), now()
            problem = problem_of(given.board, given.rules, own.time_limit)
            spent = now() - began
            if problem.rules.stated and own.time_limit and spent > LOADING and not own.timed:
                own = replace(own, time_limit=max(round(own.time_limit - spent, 1), 0.1))
            methods = tuple(choose(problem))
            admit(problem, methods)
            admitted.append((problem.board, problem.rules, methods, own))
        except InputError as error:
            raise CaseError(number, str(error)) from None
    cells = sum(len(board.cells) * len(methods) for board, _, methods, _ in admitted)
    cells *= 2 if settings.timed else 1  # a comparison builds each model twice

    @cache
    def runs(methods: tuple[Method, ...], own: Settings) -> dict[Method, Settings]:
        return settings_for(methods, replace(own, workload=cells))

    cases = [Case(board, rules, runs(methods, own)) for board, rules, methods, own in admitted]
    _note_unused(cases, settings)
    return cases


def _with_own(settings: Settings, problem: Problem) -> Settings:
    """With the problem's own settings, where the call gave none."""
    if (problem.time_limit, problem.seed, problem.threads) == (None, None, 1):
        return settings
    own = {}
    for name in ("time_limit", "seed", "threads"):
        called, given = getattr(settings, name), getattr(problem, name)
        if given is not None and (called is None or isinstance(called, Default)):
            own[name] = given
    return replace(settings, **own)


@contextmanager
def only_case() -> Iterator[None]:
    """A refusal names no case if the call has just one map."""
    try:
        yield
    except CaseError as error:
        raise InputError(error.cause) from None


def misfit(method: Method, problem: Problem) -> str | None:
    """Why the method cannot honour the rules, if it cannot."""
    if method.formulation is not None:
        return FORMULATIONS[method.formulation].misfit(problem)
    if method.algorithm is not None and method.algorithm.needs is not None:
        return problem.obstacle(method.algorithm.needs)
    return None


def oversize(method: Method, problem: Problem) -> str | None:
    """Why the board is too large for the method or for the proof of its answer, if it is."""
    if method.is_model:
        return too_large(problem, method.sized_like)
    limit = MAX_OBJECT_CELLS
    if method.algorithm is not None and Shape.MATCHING in problem.structure:
        limit = method.algorithm.max_cells
    is_lazy = problem.has_lazy_rows and method.name != "count"  # which lists every row
    is_plan = is_lazy and problem.rules.goal == "dominate" and problem.rules.sites is not None
    if is_plan and by_index(problem.rules.sites, problem.board).count(1) <= limit:
        limit = MAX_FLOOR_CELLS
    if (cells := len(problem.board.cells)) > limit:
        return f"the map has {cells:,} cells, and the limit is {limit:,}"
    if Shape.FLOW in problem.structure or is_lazy:
        return None
    nonzeros = count_memberships(problem) + count_nonzeros(problem, through_blocks=True)
    if nonzeros > MAX_PROVER_NONZEROS:
        return f"its rows have up to {nonzeros:,} nonzeros; the limit is {MAX_PROVER_NONZEROS:,}"
    return None


def applicable(problem: Problem) -> list[Method]:
    """Our own methods that honour the rules, with the formulations on CBC."""
    names = [*(f"{formulation}:cbc" for formulation in FORMULATIONS), *ALGORITHMS]
    return [method for method in map(resolve, names) if not misfit(method, problem)]


def default_method(problem: Problem) -> Method:
    """The fastest one that applies."""
    if Shape.MATCHING in problem.structure:
        return resolve("matching")
    return resolve("maxflow" if Shape.FLOW in problem.structure else "branch-and-cut")


def independent_methods(problem: Problem) -> list[Method]:
    """The integer program and the graph methods, or else two unrelated solvers."""
    others = ["maxflow", "matching"] if Shape.FLOW in problem.structure else ["blocks:cpsat"]
    methods = map(resolve, ["blocks:cbc", *others])
    return [method for method in methods if not misfit(method, problem)]


def admit(problem: Problem, methods: Iterable[Method] = ()) -> None:
    """Refuse at once what cannot be run."""
    try:
        check_understood(problem.board, problem.rules)
    except Rejected as error:
        raise InputError(str(error)) from None
    try:
        check_pins(problem.board, problem.rules)
    except Rejected as error:
        raise InputError(f"the pinned {error}") from None
    for method in methods:
        if reason := misfit(method, problem):
            refusal = f"{method.name} does not apply under {problem.rules}: {reason}"
        elif reason := oversize(method, problem):
            refusal = f"{method.name} refuses this map: {reason}"
        else:
            continue
        if others := [each.name for each in applicable(problem) if not oversize(each, problem)]:
            refusal += f". These apply: {', '.join(others)}"
        raise InputError(refusal)


def settings_for(methods: Sequence[Method], settings: Settings) -> dict[Method, Settings]:
    """Each method's settings, once its solver has accepted the parameters.

    A parameter goes to every solver, or, named `SOLVER:NAME`, to that one alone.
    """
    if not settings.params:
        return dict.fromkeys(methods, settings)
    params = dict(settings.params)
    used = {method.engine for method in methods if method.engine is not None}
    _check_receivers(params, used, ", ".join(method.name for method in methods))
    try:
        own = {engine: _accepted(engine, params, used) for engine in sorted(used)}
    except InputError as error:
        if len(used) == 1:
            raise
        raise InputError(f"{error} (SOLVER:NAME gives a parameter to one solver)") from None
    return {each: replace(settings, params=own.get(each.engine or "", {})) for each in methods}


def _note_unused(cases: Sequence[Case], settings: Settings) -> None:
    """A note for each option that was given and that no method of any case reads."""
    unused = {
        "the seed": settings.seed is not None,
        "the number of threads": settings.threads > 1,
        f"the profile {settings.profile}": settings.profile not in (None, "default"),
        "a parameter": bool(settings.params),
        "the log": settings.log,
        "the scheduler": settings.scheduler is not None,
    }
    seed, threads, profile, *_, scheduler = unused
    names: dict[str, None] = {}
    for case in cases if any(unused.values()) else ():
        for method in case.runs:
            read = []
            if method.searches and Shape.FLOW in case.problem().structure:
                names[f"{method.name}, which needs no search under these rules"] = None
                continue
            if method.engine is not None:
                read = [option for option in unused if option != scheduler or method.searches]
                if method.searches and settings.profile == "tuned":
                    read.remove(profile)
                if method.searches and method.algorithm is None:  # with a formulation's rows
                    read = [option for option in read if option not in (threads, scheduler)]
            elif method.plugin is not None:
                read = [seed, threads]
            unused |= dict.fromkeys(read, False)
            names[method.name] = None
    for option, is_unused in unused.items():
        if is_unused and names:
            warn(f"{option} has no effect on {', '.join(names)}")


def _accepted(engine: str, params: dict[str, str], used: set[str]) -> dict[str, str]:
    own = {name: value for name, value in params.items() if ":" not in name}
    if engine == SEARCH and len(used) > 1:  # it leaves to the solvers what is not meant for it
        for name in list(own):
            try:
                _ask(engine, {name: own[name]})
            except InputError:
                warn(f"the parameter {name}={own.pop(name)} has no effect on {engine}")
    for name, value in params.items():
        if name.startswith(f"{engine}:"):
            own[name.partition(":")[2]] = value
    if own:
        _ask(engine, own)
    return own


def _check_receivers(params: dict[str, str], used: set[str], names: str) -> None:
    for name in params:
        if not used:
            raise InputError(
                f"the parameter {name} is for a solver, and {names} uses none; "
                "name a method such as blocks:cbc"
            )
        if ":" in name and name.partition(":")[0] not in used:
            raise InputError(f"the parameter {name} is for a solver that {names} does not use")


def _ask(engine: str, params: dict[str, str]) -> None:
    """In a worker, so that no solver's library enters the caller's process."""
    from placebots.process import in_worker

    list(in_worker(_ask_there, engine, params))


def _ask_there(engine: str, params: dict[str, str]) -> Iterator[None]:
    from placebots.certify.updates import read_parameters

    try:
        if engine == SEARCH:
            read_parameters(Settings(params=params))
        else:
            solvers.load(engine).check_params(engine, params)
    except solvers.SolverError as error:
        raise InputError(str(error)) from None
    yield None
