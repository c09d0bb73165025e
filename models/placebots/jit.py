"""Kernels: loops over flat buffers, interpreted for a small workload and else compiled.

Loading numba costs half a second and 100 MB, more than a judge-sized input takes in all. A kernel
is written once, in the subset of Python that numba compiles: it allocates nothing, calls no other
kernel, and uses no slice and no negative index. The verifier does not use this module.
"""

from array import array
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeAlias, TypeVar

from placebots.model.workload import is_large

Buffer: TypeAlias = Any  # array.array when interpreted, numpy.ndarray when compiled
P = ParamSpec("P")
R = TypeVar("R")


def _compiling() -> bool:
    return is_large() and _numba_is_on()


@cache
def _numba_is_on() -> bool:
    """Under NUMBA_DISABLE_JIT, loops over NumPy's narrow integers would overflow."""
    import numba

    return not numba.config.DISABLE_JIT


def zeros(length: int, code: str = "i") -> Buffer:
    """A new buffer of int32 (`i`), int64 (`q`) or bytes (`B`)."""
    if not _compiling():
        return array(code, [0]) * length
    import numpy as np

    return np.zeros(length, code)


def filled(length: int, value: int) -> Buffer:
    if not _compiling():
        return array("i", [value]) * length
    import numpy as np

    return np.full(length, value, "i")


def view(data: bytes, code: str = "i") -> Buffer:
    """A read-only buffer over `data`."""
    if not _compiling():
        return memoryview(data).cast(code)  # type: ignore[call-overload]
    import numpy as np

    return np.frombuffer(data, code)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        # NumPy's buffers may outlive the workload that they were made in.
        is_compiled = hasattr(args[0], "dtype") or _compiling()
        chosen: Callable[P, R] = _compile(function) if is_compiled else function
        return chosen(*args, **kwargs)

    return run


@cache
def _compile(function: Callable[..., Any]) -> Any:
    import numba

    if not _numba_is_on():
        return function
    from placebots.verifier.jit import cached_jit

    return cached_jit(_with_unsigned_indexes(function, numba.uintp))


def _with_unsigned_indexes(function: Callable[..., Any], uintp: object) -> Callable[..., Any]:
    """The function with each `a[i]` as `a[uintp(i)]`, which spares numba a test for i < 0.

    That test takes a third of the engine's time.
    """
    import ast
    import inspect

    code = function.__code__
    module: Any = ast.parse("\n" * (code.co_firstlineno - 1) + inspect.getsource(function))
    definition = module.body[0]
    definition.decorator_list = []
    for node in [node for statement in definition.body for node in ast.walk(statement)]:
        if isinstance(node, ast.Subscript):
            node.slice = ast.Call(ast.Name("uintp", ast.Load()), [node.slice], [])
    names: dict[str, Any] = function.__globals__ | {"uintp": uintp}
    exec(compile(ast.fix_missing_locations(module), code.co_filename, "exec"), names)
    rewritten: Callable[..., Any] = names[function.__name__]
    return rewritten
