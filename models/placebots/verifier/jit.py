"""numba's compiler, with a cache on disk that can cost time and nothing else.

numba stamps a function's code with that function's file alone, and so misses a change to a callee
in another file. Here the name of each cached file holds a digest of all compiled sources.
"""

import hashlib
import os
import pickle
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

T = TypeVar("T")
PACKAGE = Path(__file__).parents[1]
USES_COMPILER = re.compile(rb"\n@(kernel|compiled|vectorized|subroutine|inlined)|cached_jit")


def compiled_sources() -> list[Path]:
    """The files that define kernels, or the constants, types and options that kernels use."""
    users = [file for file in PACKAGE.rglob("*.py") if USES_COMPILER.search(file.read_bytes())]
    return sorted([*users, PACKAGE / "arrays.py"])


@cache
def stamp() -> str:
    """A digest of those files' contents and of numba's version. It does not import numba."""
    numba = find_spec("numba")
    assert numba is not None
    files = [*compiled_sources(), Path(str(numba.origin)).with_name("_version.py")]
    return _digest(b"\0".join(file.read_bytes() for file in files))


def cached_jit(function: Callable[..., T], **options: object) -> Callable[..., T]:
    """The function as one that compiles, or loads its machine code, when it is first called."""
    import numba
    from numba.core.caching import FunctionCache

    compiled = numba.njit(function, nogil=True, no_cfunc_wrapper=True, **options)
    with suppress(RuntimeError):  # neither the install folder nor the user's cache can be written
        compiled._cache = on_disk = FunctionCache(function)
        name = re.sub("[<>]", "", f"{function.__module__}.{function.__qualname__}")
        on_disk._cache_file = _CodeFiles(Path(on_disk.cache_path), name)
        on_disk.load_overload = partial(_load, on_disk)
    return compiled  # type: ignore[no-any-return]


def _load(on_disk: Any, signature: object, context: object) -> Any:
    """numba would first import all of its compiler, where machine code needs only its runtime."""
    from numba.core.runtime import rtsys

    rtsys.initialize(context)
    return on_disk._load_overload(signature, context)


class _CodeFiles:
    """One file for each signature, with no index. So processes can fill the cache together."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder = folder
        self._name = name

    def _path(self, key: object) -> Path:
        return self._folder / f"{self._name}-{stamp()}-{_digest(repr(key).encode())}.nbc"

    def load(self, key: object) -> Any:
        with suppress(Exception):  # a missing or damaged file is compiled again
            digest, data = (stored := self._path(key).read_bytes())[:16], stored[16:]
            return pickle.loads(data) if digest == _digest(data).encode() else None
        return None

    def save(self, key: object, code: object) -> None:
        from numba.core.serialize import dumps

        with suppress(Exception):
            data, temporary = dumps(code), self._folder / f"{self._name}-{stamp()}-{uuid4().hex}"
            temporary.write_bytes(_digest(data).encode() + data)
            os.replace(temporary, self._path(key))
            for old in self._folder.glob(f"{self._name}-*"):
                if stamp() not in old.name:
                    old.unlink()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
