"""Kernels: loops that numba compiles when the work is worth it, and that are else interpreted.

Loading numba costs half a second and 100 MB, and compiling the search most of a minute. So nothing
is loaded or compiled before its first call, and each kernel has a rule for running as Python:

    `kernel`        on flat buffers; interpreted while the workload is small
    all the others  on NumPy arrays; interpreted within `interpreting`

The verifier does not use this module.
"""

from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, update_wrapper, wraps
from typing import Any, ParamSpec, TypeAlias, TypeVar

from placebots.model.workload import is_large

Buffer: TypeAlias = Any  # array.array when interpreted, numpy.ndarray when compiled
P = ParamSpec("P")
R = TypeVar("R")

_interpreting = False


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


class _Kernel:
    """Calls a function or its machine code. numba compiles calls to it as calls to the latter."""

    def __init__(self, function: Callable[..., Any], options: dict[str, object]) -> None:
        update_wrapper(self, function)
        self._function = function
        self._options = options

    def __call__(self, *args: Any) -> Any:
        return (self._function if _interpreting else self.dispatcher)(*args)

    @cached_property
    def dispatcher(self) -> Any:
        from placebots.verifier.jit import cached_jit

        return cached_jit(self._function, **self._options)

    @property
    def _numba_type_(self) -> object:
        return self.dispatcher._numba_type_


def _decorator(**options: object) -> Callable[[Callable[..., R]], Callable[..., R]]:
    return lambda function: _Kernel(function, options)


_VECTORIZED = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
_IN_PLACE = {"_nrt": False, "error_model": "numpy"}

compiled = _decorator()
# May add up floats in any order, and so several at once.
vectorized = _decorator(**_VECTORIZED)
# Allocates nothing, so numba need not count references.
compiled_in_place = _decorator(**_IN_PLACE)
# The last two for functions that only kernels call. With no wrapper for Python they compile sooner.
subroutine = _decorator(**_VECTORIZED, no_cpython_wrapper=True)
inlined = _decorator(**_IN_PLACE, no_cpython_wrapper=True, forceinline=True)


@contextmanager
def interpreting() -> Iterator[None]:
    """Run the kernels on arrays as Python: hundreds of times slower, but with no wait."""
    global _interpreting
    before, _interpreting = _interpreting, True
    try:
        yield
    finally:
        _interpreting = before


def is_interpreting() -> bool:
    """A search then takes HiGHS for its LPs, and does without local search."""
    return _interpreting


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """It allocates nothing, calls no other kernel, and uses no slice and no negative index."""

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
