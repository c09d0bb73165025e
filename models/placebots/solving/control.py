"""Giving a user's parameters, and the wish for a log, to the methods that take them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real

from placebots import solvers
from placebots.formats.text import warn
from placebots.reduction.problem import Problem
from placebots.reduction.structure import Shape
from placebots.solving.catalog import SEARCH, Method
from placebots.solving.options import Options
from placebots.values.errors import InputError

Params = Mapping[str, str | int | float | bool]


@dataclass
class Control:
    """A parameter goes to every solver, or, named `SOLVER:NAME`, to that one alone."""

    params: Params | None = None
    log: bool = False
    _done: dict[tuple[Method, ...], list[Method]] = field(default_factory=dict)

    def over(self, methods: Sequence[Method]) -> list[Method]:
        """The methods with their parameters, once each solver has accepted them."""
        if self.params is None and not self.log:
            return list(methods)
        key = tuple(methods)
        if key not in self._done:
            params = _as_text(self.params)
            used = {method.engine for method in methods if method.engine is not None}
            _check_receivers(params, used, ", ".join(method.name for method in methods))
            try:
                own = {engine: _accepted(engine, params, used) for engine in sorted(used)}
            except InputError as error:
                if len(used) == 1:
                    raise
                raise InputError(f"{error} (SOLVER:NAME gives a parameter to one solver)") from None
            self._done[key] = [
                replace(each, params=own[each.engine], log=bool(self.log)) if each.engine else each
                for each in methods
            ]
        return self._done[key]


def note_unused(
    cases: Iterable[tuple[Problem, list[Method]]], options: Options, control: Control
) -> None:
    """A note for each option that was given and that no method of any case reads."""
    unused = {
        "the seed": options.seed is not None,
        "the number of threads": options.threads > 1,
        f"the profile {options.profile}": options.profile not in (None, "default"),
        "a parameter": bool(control.params),
        "the log": control.log,
        "the scheduler": options.scheduler is not None,
    }
    seed, threads, profile, *_, scheduler = unused
    names: dict[str, None] = {}
    for problem, methods in cases if any(unused.values()) else ():
        for method in methods:
            read = []
            if method.searches and Shape.FLOW in problem.structure:
                names[f"{method.name}, which needs no search under these rules"] = None
                continue
            if method.engine is not None:
                read = [option for option in unused if option != scheduler or method.searches]
                if method.searches and options.profile == "tuned":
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


def _accepted(engine: str, params: dict[str, str], used: set[str]) -> tuple[tuple[str, str], ...]:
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
    return tuple(own.items())


def _as_text(params: Params | None) -> dict[str, str]:
    if params is None:
        return {}
    if not isinstance(params, Mapping):
        raise InputError(f"params must be a dict of names and values, not {params!r}")
    texts = {}
    for name, value in params.items():
        if not isinstance(name, str) or not isinstance(value, str | Real):
            raise InputError(
                f"a parameter is a name with a word or a number, not {name!r}: {value!r}"
            )
        texts[name] = str(value).lower() if isinstance(value, bool) else str(value)
    return texts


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
    from placebots.worker.owner import Limits, borrow

    with borrow() as worker:
        list(worker.stream(_ask_there, engine, params, limits=Limits()))


def _ask_there(engine: str, params: dict[str, str]) -> Iterator[None]:
    from placebots.solving.searching import read_parameters

    try:
        if engine == SEARCH:
            read_parameters(params)
        else:
            solvers.load(engine).check_params(engine, params)
    except solvers.SolverError as error:
        raise InputError(str(error)) from None
    yield None
