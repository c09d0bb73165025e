"""numba's compiler, with a cache on disk that can cost time and nothing else."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache

T = TypeVar("T")


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: object, context: object) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # an emptied or damaged file: start the index afresh, and compile
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, code: object) -> None:
        with suppress(Exception):
            super().save_overload(signature, code)


def cached_jit(function: Callable[..., T], **options: object) -> Callable[..., T]:
    compiled = numba.njit(function, nogil=True, **options)
    with suppress(RuntimeError):  # neither the install folder nor the user's cache can be written
        compiled._cache = _ForgivingCache(function)
    return compiled  # type: ignore[no-any-return]
