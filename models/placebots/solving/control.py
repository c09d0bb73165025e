"""Giving a user's solver parameters, and the wish for a log, to the methods that have a solver."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real

from placebots import solvers
from placebots.formats.text import warn
from placebots.solving.catalog import Method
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
            _check_receivers(params, methods)
            used = {method.solver for method in methods} - {None}
            if self.log and not used:
                warn(f"{methods[0].name} has no solver, so no log")
            try:
                self._done[key] = [self._with_own(method, params) for method in methods]
            except InputError as error:
                if len(used) == 1:
                    raise
                raise InputError(f"{error} (SOLVER:NAME gives a parameter to one solver)") from None
        return self._done[key]

    def _with_own(self, method: Method, params: dict[str, str]) -> Method:
        if method.solver is None:
            return method
        own = {name: value for name, value in params.items() if ":" not in name}
        for name, value in params.items():
            if name.startswith(f"{method.solver}:"):
                own[name.partition(":")[2]] = value
        if own:
            from placebots.worker.owner import Limits, borrow

            with borrow() as worker:
                list(worker.stream(_ask_solver, method.solver, own, limits=Limits()))
        return replace(method, params=tuple(own.items()), log=bool(self.log))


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


def _check_receivers(params: dict[str, str], methods: Sequence[Method]) -> None:
    used = {method.solver for method in methods if method.solver is not None}
    names = ", ".join(method.name for method in methods)
    for name in params:
        if not used:
            raise InputError(
                f"the parameter {name} is for a solver, and {names} uses none; "
                "name a method such as blocks:cbc"
            )
        if ":" in name and name.partition(":")[0] not in used:
            raise InputError(f"the parameter {name} is for a solver that {names} does not use")


def _ask_solver(solver: str, params: dict[str, str]) -> Iterator[None]:
    try:
        solvers.load(solver).check_params(solver, params)
    except solvers.SolverError as error:
        raise InputError(str(error)) from None
    yield None
