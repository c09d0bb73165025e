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
from placebots.formulations import Stopped
from placebots.solving.neighbours import Neighbours, collect, install, syntax_error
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
        cause = f"{type(error).__name__}: {error}".removesuffix(": ")
        raise UserCodeError(f"{where or plugin.function}: {cause}") from None
