"""A user's own method: a file or a callable, packed up here and unpacked in a worker.

Their text travels with the method, and a worker imports them from that text. So they are there on
a machine that lacks the folder, and an edit during a study cannot change its later runs.
"""

import ast
import inspect
import os
import pickle
import random
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from math import isfinite
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, SupportsFloat, cast

from placebots.errors import InputError, unknown, whole
from placebots.formulations import Stopped
from placebots.io.files import load
from placebots.model.board import Cell
from placebots.model.claim import Status
from placebots.model.settings import Settings
from placebots.problem import Problem

CLAIMS = (Status.OPTIMAL, Status.FEASIBLE, Status.INFEASIBLE, Status.UNKNOWN)


@dataclass(frozen=True)
class Answer:
    """What `place(problem)` returns when bare cells, which claim to be optimal, say too much.

    Parameters
    ----------
    cells
        The robots as `(row, col)`, pinned ones included; None if there is no placement.
    claim
        `feasible`, `optimal`, `infeasible` or `unknown`. A false claim makes the result `invalid`.
    bound
        The algorithm's own bound on the optimum. It is recorded as `solver_bound`, unproved.
    nodes
        How many nodes it searched.

    Raises
    ------
    InputError
        If a value is of the wrong kind.

    Examples
    --------
    >>> def first_cell(problem):
    ...     return placebots.Answer(problem.cells[:1])
    >>> result = placebots.solve(placebots.Board.parse("o#o"), first_cell)
    >>> result.status, result.value, result.bound
    ('feasible', 1, 2)
    """

    cells: Iterable[Cell] | None
    claim: str = "feasible"
    bound: SupportsFloat | None = None
    nodes: int | None = None

    def __post_init__(self) -> None:
        if self.claim not in CLAIMS:
            raise unknown("claim", self.claim, CLAIMS)
        if self.nodes is not None:
            object.__setattr__(self, "nodes", whole("nodes", self.nodes, 0, 2**63))
        if self.bound is not None:
            if not isinstance(self.bound, SupportsFloat):
                raise InputError(f"the bound must be a number, not {self.bound!r}")
            object.__setattr__(self, "bound", float(self.bound) if isfinite(self.bound) else None)


Neighbours = tuple[tuple[str, str], ...]  # the path and the text of each


def collect(file: Path, text: str) -> Neighbours:
    """What the file imports from its folder, directly or not. Its path must be absolute."""
    texts = {file: text}
    importers = [file]
    for importer in importers:  # the list grows as modules are found
        for other in sorted(_imported_files(importer, texts[importer], file.parent)):
            if other not in texts:
                texts[other] = load(other).content
                importers.append(other)
    return tuple((str(path), texts[path]) for path in importers[1:])


def syntax_error(path: str, error: SyntaxError | ValueError) -> InputError:
    line = getattr(error, "lineno", None) or 1
    return InputError(f"{path}, line {line}: {type(error).__name__}: {error.args[0]}")


def _imported_files(file: Path, text: str, folder: Path) -> set[Path]:
    try:
        tree = ast.parse(text, file)
    except (SyntaxError, ValueError) as error:
        raise syntax_error(str(file), error) from None
    found = set()
    for start, dotted_name in _imports(tree, file, folder):
        module = start
        for part in filter(None, dotted_name.split(".")):  # a.b imports a too
            module /= part
            found |= {path for path in _files_of(module) if path.is_file()}
    return found


def _imports(tree: ast.AST, file: Path, folder: Path) -> Iterator[tuple[Path, str]]:
    """Each name that may be a module, and the folder that it starts from."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield folder, alias.name
        elif isinstance(node, ast.ImportFrom) and node.level <= len(file.parents):
            start = file.parents[node.level - 1] if node.level else folder
            for alias in node.names:
                yield start, f"{node.module or ''}.{alias.name}"


def _files_of(module: Path) -> list[Path]:
    return [module / "__init__.py", Path(f"{module}.py")]


def install(folder: Path, neighbours: Neighbours) -> None:
    """Let this process import these modules, in place of those of the method that ran before."""
    for finder in list(sys.meta_path):
        if isinstance(finder, _Finder):
            sys.meta_path.remove(finder)
            for name in finder.served:
                sys.modules.pop(name, None)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder(folder, neighbours))


class _Finder:
    def __init__(self, folder: Path, neighbours: Neighbours) -> None:
        self.folder = folder
        self.texts = {Path(path): text for path, text in neighbours}
        self.served: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        spec = self._carried(name)
        if spec is None:
            return None
        usual = PathFinder.find_spec(name, path)
        if usual and usual.origin and Path(usual.origin) not in self.texts:
            return None  # an installed library of the same name goes first
        self.served.add(name)
        return spec

    def _carried(self, name: str) -> ModuleSpec | None:
        module = self.folder.joinpath(*name.split("."))
        for file in _files_of(module):
            if file in self.texts:
                return spec_from_file_location(
                    name, file, loader=_Loader(name, file, self.texts[file])
                )
        if any(module in file.parents for file in self.texts):  # a package with no __init__.py
            package = ModuleSpec(name, None)
            package.submodule_search_locations = [str(module)]
            return package
        return None


class _Loader(SourceFileLoader):
    def __init__(self, name: str, file: Path, text: str) -> None:
        super().__init__(name, str(file))
        self.text = text

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.text, self.path, "exec", dont_inherit=True)


class UserCodeError(InputError):
    """The user's code raised. The message has its file and line."""


@dataclass(frozen=True)
class Plugin:
    """A file's text, or else a pickled callable."""

    filename: str
    function: str
    payload: str | bytes
    parameters: tuple[str, ...]  # the function's, as far as they are known without running it
    neighbours: Neighbours = ()


def is_file(name: str) -> bool:
    return name.lower().endswith(".py")


def from_file(path: str, function: str) -> Plugin:
    text = load(path).content
    try:
        names = compile(text, path, "exec").co_names
    except (SyntaxError, ValueError) as error:
        raise syntax_error(path, error) from None
    if function not in names and "import *" not in text:
        if function == "constrain":
            raise InputError(f"{path} defines no constrain(lp, x, problem)")
        if "constrain" in names:
            raise InputError(f"{path} defines no {function}(); give it with --constraints")
        raise InputError(
            f"{path} defines no {function}(). A formulation is formulate(lp, x, problem) and is "
            f"named with a solver, as in {path}:cbc; an algorithm is place(problem) and has none"
        )
    file = Path(os.path.abspath(path))
    return Plugin(str(file), function, text, _parameters(text, function), collect(file, text))


def _parameters(text: str, function: str) -> tuple[str, ...]:
    for node in ast.parse(text).body:
        if isinstance(node, ast.FunctionDef) and node.name == function:
            return tuple(each.arg for each in [*node.args.args, *node.args.kwonlyargs])
    return ()


def from_callable(function: Callable[..., Any]) -> Plugin:
    import cloudpickle

    inner = getattr(function, "func", function)  # of a partial
    module = sys.modules.get(inner.__module__) if isinstance(inner, FunctionType) else None
    # By value, since a worker may be unable to import the module, or hold an older copy of it.
    borrowed = module and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
    if borrowed:
        cloudpickle.register_pickle_by_value(module)
    try:
        payload = cloudpickle.dumps(function)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"the method cannot be sent to a worker process: {error}") from None
    finally:
        if borrowed:
            cloudpickle.unregister_pickle_by_value(module)
    filename = inner.__code__.co_filename if isinstance(inner, FunctionType) else ""
    name = getattr(inner, "__name__", type(inner).__name__)
    parameters = tuple(inspect.signature(function).parameters) if filename else ()
    return Plugin(filename, name, payload, parameters)


def unpack(plugin: Plugin, seed: int | None = None) -> Callable[..., Any]:
    if seed is not None:
        import numpy as np

        random.seed(seed)
        np.random.seed(seed)
    install(Path(plugin.filename).parent, plugin.neighbours)
    with blamed(plugin):
        if isinstance(plugin.payload, bytes):
            function = pickle.loads(plugin.payload)
        else:
            sys.path.append(os.path.dirname(plugin.filename))  # for what no import statement names
            module = _executed(plugin)
            function = _with_separate(getattr(module, plugin.function), module)
    return cast("Callable[..., Any]", function)


def _executed(plugin: Plugin) -> ModuleType:
    module = ModuleType("placebots_method")
    module.__file__ = plugin.filename
    sys.modules[module.__name__] = module
    exec(compile(plugin.payload, plugin.filename, "exec", dont_inherit=True), vars(module))
    return module


def _with_separate(function: Any, module: ModuleType) -> Any:
    """A file's `separate` goes with its function, unless it is a helper that the function calls."""
    calls = function.__code__.co_names if isinstance(function, FunctionType) else ()
    if not hasattr(module, "separate") or "separate" in calls:
        return function
    both: Any = partial(function)  # not the function itself, which other files may import too
    both.separate = module.separate
    return both


@contextmanager
def blamed(plugin: Plugin | None) -> Iterator[None]:
    """Put an exception down to the user's own line that was running last."""
    try:
        if plugin is None or "pulp" not in sys.modules:
            yield
        else:
            from placebots.formulations.misuse import refusing_misuse

            with refusing_misuse():
                yield
    except (Exception, SystemExit, Stopped) as error:
        if plugin is None:
            raise
        frames = traceback.extract_tb(error.__traceback__)
        own_names = plugin.filename, "<dynamic-code>"  # as cloudpickle renames a function's file
        lines = [frame.lineno for frame in frames if frame.filename in own_names]
        where = os.path.basename(plugin.filename)
        if lines:
            where += f", line {lines[-1]}"
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        cause = f"{kind}{error}".removesuffix(": ")
        raise UserCodeError(f"{where or plugin.function}: {cause}") from None


def for_user(problem: Problem, settings: Settings) -> Problem:
    """The problem as a user's code gets it, with the settings that the manual promises."""
    limit = settings.time_limit and float(settings.time_limit)
    return Problem(problem.board, problem.rules, limit, settings.seed, int(settings.threads))
