"""Read a file within the size limit, and write one atomically. No output replaces an input."""

import os
import stat
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from placebots.errors import InputError
from placebots.grids.reader import Text

MAX_BYTES = 1 << 30

StrPath = str | os.PathLike[str]

PICTURES = (".svg", ".png", ".pdf")
IS_INPUT = "the output would write over a file that is read; give it another name"

_outputs: list[StrPath] = []  # of `writing`
_read: set[object] = set()  # files, by `_version`
_written: set[object] = set()


def name_of(path: StrPath) -> str:
    """The file's name in messages."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a file's path, not {type(path).__name__}")
    return "standard input" if path == "-" else os.fspath(path)


def load(path: StrPath) -> Text:
    """A UTF-8 file, or standard input for `-`."""
    name = name_of(path)
    data = bytearray()
    with opened(path) as file:
        while chunk := file.read(1 << 20):
            data += chunk
            _check_length(name, len(data))  # a pipe does not tell its length beforehand
    try:
        return Text(name, data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        number = len(error.object[: error.start + 1].splitlines())
        raise InputError(f"{name}, line {number}: not UTF-8 text; save the file as UTF-8") from None


@contextmanager
def opened(path: StrPath) -> Iterator[BinaryIO]:
    """A file to read, or standard input for `-`. One that is too long is refused unread."""
    name = name_of(path)
    try:
        if path != "-":
            protect(path)
            with open(path, "rb") as file:
                _check_length(name, os.fstat(file.fileno()).st_size)
                yield file
        elif sys.stdin is None:
            raise InputError("standard input is closed")
        else:
            with suppress(OSError):  # it may be a buffer in memory
                _check_length(name, os.fstat(sys.stdin.fileno()).st_size)
            yield sys.stdin.buffer
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None


def _check_length(name: str, length: int) -> None:
    if length > MAX_BYTES:
        raise InputError(f"{name}: the file is larger than the limit of 1 GiB")


def protect(path: StrPath) -> None:
    """This file is an input, so `save` will not replace it."""
    if is_output(path):
        raise InputError(f"{os.fspath(path)}: {IS_INPUT}")
    _read.add(_version(path))


def is_output(path: StrPath) -> bool:
    """Does `writing` hold this file, under any of its names?"""
    names = {os.path.realpath(each) for each in _outputs}
    versions = {_version(each) for each in _outputs} - {None}
    return os.path.realpath(path) in names or _version(path) in versions


def _version(path: StrPath) -> object:
    """The same for all links to an ordinary file, until it changes. None for anything else."""
    if not os.path.isfile(path):
        return None
    status = os.stat(path)
    return status.st_dev, status.st_ino, status.st_mtime_ns


@contextmanager
def writing(*paths: StrPath) -> Iterator[None]:
    """Try the paths of outputs before the work that makes them, and refuse to read them meanwhile.

    Outside of it, a result refuses to be saved over a file that this process has read.

    Parameters
    ----------
    *paths
        The files that will be written. Nothing is written yet.

    Raises
    ------
    InputError
        If one of them cannot be written, or is read within the `with`.

    Examples
    --------
    >>> with placebots.writing("robots.csv"):
    ...     placebots.solve(placebots.Board.parse("o")).save_positions("robots.csv")
    """
    for path in paths:
        check_writable(path)
    _outputs.extend(paths)
    try:
        yield
    finally:
        for path in paths:
            _outputs.remove(path)


def check_writable(path: StrPath) -> None:
    with _naming(path):
        if os.path.isdir(path) or not os.path.basename(path):
            raise InputError(f"{os.fspath(path)}: this is a folder; name a file")
        if _standard_stream(path) is None and _is_replaceable(path):
            with _draft_of(os.path.realpath(path)):
                pass


def save(path: StrPath, data: bytes) -> None:
    """Write an output. Of the files that this process has read, it replaces only its own."""
    version = _version(path)
    if version and version in _read and version not in _written and not is_output(path):
        raise InputError(f"{os.fspath(path)}: {IS_INPUT}")
    overwrite(path, data)
    _written.add(_version(path))


def overwrite(path: StrPath, data: bytes) -> None:
    """Replace a file atomically. It keeps its mode, and a symbolic link to it stays a link."""
    with _naming(path):
        if (stream := _standard_stream(path)) is not None:
            with open(stream, "wb", closefd=False) as file:
                file.write(data)
        elif _is_replaceable(path):
            with _draft_of(target := os.path.realpath(path)) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
                file.close()
                os.replace(file.name, target)
        else:
            with open(path, "wb") as file:
                file.write(data)


@contextmanager
def _naming(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{os.fspath(path)}: {error.strerror}") from None


def _standard_stream(path: StrPath) -> int | None:
    """The descriptor, if the path is our stdout or stderr. A rename would detach the redirect."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.stat(path), os.fstat(descriptor)):
                return descriptor
    return None


def _is_replaceable(path: StrPath) -> bool:
    """Is it a new or an ordinary file, and not a device, a pipe or a folder?"""
    try:
        os.stat(path)
    except FileNotFoundError:
        return bool(os.path.basename(path))
    return os.path.isfile(os.path.realpath(path))


@contextmanager
def _draft_of(path: str) -> Iterator[BinaryIO]:
    """A new file beside it, which is removed unless it was renamed."""
    draft = os.path.join(os.path.dirname(path), f".placebots-{os.urandom(8).hex()}.part")
    try:
        with open(draft, "xb") as file:
            # Opening the old file to write refuses one that is read-only; a rename would not.
            with suppress(FileNotFoundError), open(os.open(path, os.O_WRONLY), "wb") as old:
                os.chmod(draft, stat.S_IMODE(os.fstat(old.fileno()).st_mode))
            yield file
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)


def suffix(path: StrPath, choices: Collection[str]) -> str:
    """The path's suffix in lower case, which must be one of the choices."""
    found = os.path.splitext(path)[1].lower()
    if found not in choices:
        raise InputError(f"{os.fspath(path)}: the name must end in {' or '.join(choices)}")
    return found
