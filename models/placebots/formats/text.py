"""Files as numbered lines."""

import os
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import NamedTuple

from placebots.values.errors import InputError

MAX_BYTES = 1 << 30
SEPARATORS = ",;\t "
BLANK = SEPARATORS + '"'  # all that a spreadsheet saves of an empty row

StrPath = str | os.PathLike[str]


class Line(NamedTuple):
    number: int
    text: str

    def quoted(self) -> str:
        text = self.text.strip()
        return repr(text if len(text) <= 40 else f"{text[:37]}...")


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


def load(path: StrPath) -> Text:
    """A UTF-8 file, or standard input for `-`."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a file's path, not {type(path).__name__}")
    name = "standard input" if path == "-" else os.fspath(path)
    data = bytearray()
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            while chunk := file.read(1 << 20):
                data += chunk
                if len(data) > MAX_BYTES:
                    raise InputError(f"{name}: the file is larger than the limit of 1 GiB")
        return Text(name, data.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        number = len(error.object[: error.start + 1].splitlines())
        raise InputError(f"{name}, line {number}: not UTF-8 text; save the file as UTF-8") from None


def save(path: StrPath, data: bytes) -> None:
    try:
        with open(path, "wb") as file:
            file.write(data)
    except OSError as error:
        raise InputError(f"{os.fspath(path)}: {error.strerror}") from None


def suffix(path: StrPath, choices: Collection[str]) -> str:
    """The kind of file to write, by its ending."""
    found = os.path.splitext(path)[1].lower()
    if found not in choices:
        raise InputError(f"{os.fspath(path)}: the name must end in {' or '.join(choices)}")
    return found


def numbers(line: Line) -> list[int] | None:
    """The whole numbers on a line that holds nothing else, however they are separated."""
    if not re.fullmatch(r'[-+0-9\s,;"]+', line.text):
        return None
    words = re.findall(r'[^\s,;"]+', line.text)
    if not words or not all(re.fullmatch(r"[-+]?[0-9]{1,100}", word) for word in words):
        return None
    return [int(word) for word in words]
