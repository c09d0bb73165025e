"""What is installed. A worker looks, so that no solver's library enters the caller's process."""

from collections.abc import Iterator
from importlib import metadata

from placebots.formulations import FORMULATIONS
from placebots.process import Limits, borrow
from placebots.run.methods import ALGORITHMS, SEARCH
from placebots.solvers import SOLVERS, SolverError, load
from placebots.version import __version__


def solvers() -> dict[str, str]:
    """Each solver's version, or `unavailable` and why."""
    with borrow() as worker:
        return dict(worker.stream(_look, limits=Limits()))


def _look() -> Iterator[tuple[str, str]]:
    from placebots.solvers.other import installed

    for name in [*SOLVERS, *installed()]:
        try:
            yield name, load(name).version(name)
        except SolverError as error:
            yield name, f"unavailable: {error}"


def methods() -> dict[str, str]:
    """List every method that can be named.

    Returns
    -------
    dict[str, str]
        Each method's name, and the version of what does its work, or `unavailable` and why.

    Examples
    --------
    >>> "blocks:cbc" in placebots.methods()
    True
    """
    versions = {"placebots": __version__, "OR-Tools": metadata.version("ortools")}
    table = {name: f"{each.library} {versions[each.library]}" for name, each in ALGORITHMS.items()}
    for solver, version in (solvers() | {SEARCH: table[SEARCH]}).items():
        table |= {f"{formulation}:{solver}": version for formulation in FORMULATIONS}
    return table
