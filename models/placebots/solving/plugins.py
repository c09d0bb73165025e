"""A user's own method: a file or a callable, packed up here and unpacked in a worker."""

import ast
import inspect
import os
import pickle
import random
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, cast

from placebots.formats.text import load
from placebots.values.errors import InputError


class UserCodeError(Exception):
    """The user's code raised. The message has its file and line."""


@dataclass(frozen=True)
class Plugin:
    """A file's text, or else a pickled callable."""

    filename: str
    function: str
    payload: str | bytes
    parameters: tuple[str, ...]  # the function's, as far as they are known without running it
    # The path and text of each module of its folder that it uses.
    neighbours: tuple[tuple[str, str], ...] = ()


def is_file(name: str) -> bool:
    return name.lower().endswith(".py")


def from_file(path: str, function: str) -> Plugin:
    text = load(path).content
    if function not in _compiled(text, path).co_names and "import *" not in text:
        raise InputError(
            f"{path} defines no {function}(). A formulation is formulate(lp, x, problem) and is "
            f"named with a solver, as in {path}:cbc; an algorithm is place(problem) and has none"
        )
    file = Path(os.path.abspath(path))
    texts, unread = {file: text}, [file]
    for importer in unread:
        for other in sorted(_imports(importer, texts[importer], file.parent) - texts.keys()):
            texts[other] = load(other).content
            unread.append(other)
    neighbours = tuple((str(other), texts[other]) for other in unread[1:])
    return Plugin(str(file), function, text, _parameters(text, path, function), neighbours)


def _parameters(text: str, path: str, function: str) -> tuple[str, ...]:
    for node in _compiled(text, path, ast.PyCF_ONLY_AST).body:
        if isinstance(node, ast.FunctionDef) and node.name == function:
            return tuple(each.arg for each in [*node.args.args, *node.args.kwonlyargs])
    return ()


def _compiled(text: str, path: str, flags: int = 0) -> Any:
    try:
        return compile(text, path, "exec", flags)
    except (SyntaxError, ValueError) as error:
        line, cause = getattr(error, "lineno", None) or 1, error.args[0]
        raise InputError(f"{path}, line {line}: {type(error).__name__}: {cause}") from None


def _imports(file: Path, text: str, folder: Path) -> set[Path]:
    """The files under `folder` that the text's import statements name."""
    modules = set()
    for node in ast.walk(_compiled(text, str(file), ast.PyCF_ONLY_AST)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, parent = getattr(node, "level", 0), getattr(node, "module", None) or ""
            base = Path(os.path.normpath(file.joinpath(*[".."] * level))) if level else folder
            for alias in node.names:
                parts = f"{parent}.{alias.name}".strip(".").split(".")
                modules |= {base.joinpath(*parts[: n + 1]) for n in range(len(parts))}
    return {f for m in modules for f in (Path(f"{m}.py"), m / "__init__.py") if f.is_file()}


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


_imported: set[str] = set()  # the neighbours of every file that this worker has run


def unpack(plugin: Plugin, seed: int | None = None) -> Callable[..., Any]:
    # A worker is reused, and another method's neighbour may have the same name or an older text.
    if _imported:
        for name, old in list(sys.modules.items()):
            if isinstance(old, ModuleType) and vars(old).get("__file__") in _imported:
                del sys.modules[name]
    _imported.update(path for path, _ in plugin.neighbours)
    if seed is not None:
        import numpy as np

        random.seed(seed)
        np.random.seed(seed)
    with blamed(plugin):
        if isinstance(plugin.payload, bytes):
            function = pickle.loads(plugin.payload)
        else:
            sys.path.append(os.path.dirname(plugin.filename))  # for its neighbours
            module = sys.modules["placebots_method"] = ModuleType("placebots_method")
            module.__file__ = plugin.filename
            exec(compile(plugin.payload, plugin.filename, "exec", dont_inherit=True), vars(module))
            function = _with_separate(getattr(module, plugin.function), module)
    return cast("Callable[..., Any]", function)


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
        yield
    except (Exception, SystemExit) as error:
        if plugin is None:
            raise
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == plugin.filename]
        where = os.path.basename(plugin.filename) + (f", line {lines[-1]}" if lines else "")
        cause = f"{type(error).__name__}: {error}".removesuffix(": ")
        raise UserCodeError(f"{where or plugin.function}: {cause}") from None
