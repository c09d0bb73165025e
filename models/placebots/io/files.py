"""Files: reading one as numbered lines, and replacing one safely."""

import os
import re
import stat
import sys
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

from placebots.errors import InputError

MAX_BYTES = 1 << 30
SEPARATORS = ",;\t "
BLANK = SEPARATORS + '"'  # all that a spreadsheet saves of an empty row

StrPath = str | os.PathLike[str]

PICTURES = (".svg", ".png", ".pdf")


class InputWarning(UserWarning):
    """The input was read, but perhaps not as its author meant. The message says how.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(action="ignore", category=placebots.InputWarning):
    ...     placebots.Board.parse("oo\\n\\noo").rows
    2
    """


class Line(NamedTuple):
    number: int
    text: str

    def quoted(self) -> str:
        text = self.text.strip()
        return repr(text if len(text) <= 40 else f"{text[:37]}...")

    def trimmed(self) -> str:
        """The text without the white space and the empty spreadsheet cells around it."""
        return self.text.strip().strip(BLANK)


@dataclass(frozen=True)
class Text:
    name: str
    content: str

    def lines(self, blank: str = BLANK) -> Iterator[Line]:
        """The lines that hold more than white space and the characters of `blank`."""
        for number, line in enumerate(self.content.splitlines(), 1):
            if line.strip().strip(blank):
                yield Line(number, line)

    def error(self, line: Line | None, cause: str) -> InputError:
        """`line` is None for the end of the text."""
        number = line.number if line else max(1, len(self.content.rstrip().splitlines()))
        return InputError(f"{self.name}, line {number}: {cause}")


def numbers(line: Line) -> list[int] | None:
    """The whole numbers on a line that holds nothing else, however they are separated."""
    if not re.fullmatch(r'[-+0-9\s,;"]+', line.text):
        return None
    words = re.findall(r'[^\s,;"]+', line.text)
    if not words or not all(re.fullmatch(r"[-+]?[0-9]{1,100}", word) for word in words):
        return None
    return [int(word) for word in words]


def warn(message: str) -> None:
    """Issue an `InputWarning`, and put it down to the line that called placebots."""
    level = 1
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("placebots."):
        frame = frame.f_back
        level += 1
    warnings.warn(message, InputWarning, stacklevel=level)


def name_of(path: StrPath) -> str:
    """What messages call the file."""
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


def save(path: StrPath, data: bytes) -> None:
    """Write a file whole or not at all. It keeps its mode, and a link to it stays a link."""
    try:
        if (stream := _standard_stream(path)) is not None:
            with open(stream, "wb", closefd=False) as file:
                file.write(data)
        elif _is_replaceable(path):
            _replace(os.path.realpath(path), data)
        else:
            with open(path, "wb") as file:
                file.write(data)
    except OSError as error:
        raise InputError(f"{os.fspath(path)}: {error.strerror}") from None


def _standard_stream(path: StrPath) -> int | None:
    """Our own output may be a file that the shell holds open, which a new file would not be."""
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


def _replace(path: str, data: bytes) -> None:
    draft = os.path.join(os.path.dirname(path), f".placebots-{os.urandom(8).hex()}.part")
    try:
        with open(draft, "xb") as file:
            # Opening the old file to write refuses one that is read-only; a rename would not.
            with suppress(FileNotFoundError), open(os.open(path, os.O_WRONLY), "wb") as old:
                os.chmod(draft, stat.S_IMODE(os.fstat(old.fileno()).st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)


def suffix(path: StrPath, choices: Collection[str]) -> str:
    """The kind of file to write, by its ending."""
    found = os.path.splitext(path)[1].lower()
    if found not in choices:
        raise InputError(f"{os.fspath(path)}: the name must end in {' or '.join(choices)}")
    return found
