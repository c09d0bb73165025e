"""The pieces that an explanation's text is made of."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

WIDTH = 88
MAX_LINES = 60


class Passage(NamedTuple):
    title: str
    words: str  # broken into lines to fit
    shown: str = ""  # a map or a list, set off below the words


def first_lines(lines: Iterable[str], total: int) -> str:
    """The beginning of a list of `total` lines."""
    shown = list(islice(lines, MAX_LINES))
    if total > len(shown):
        shown.append(f"... and {total - len(shown):,} more")
    return "\n".join(shown)
