"""The public way to write what `read` and `read_expected` read."""

from collections.abc import Iterable, Sequence

from placebots.formats import writing
from placebots.formats.answers import answer_text
from placebots.formats.dialects import DEFAULT, dialect_for
from placebots.values.board import Board, Cell
from placebots.values.result import Result


class Writer:
    """Writes maps and answers as text, in an online judge's format.

    Parameters
    ----------
    format, symbols
        As for `read`.

    Attributes
    ----------
    goal
        The goal that the format's puzzles have, or None for the default one.

    Examples
    --------
    >>> result = placebots.solve(placebots.Board.parse("o#o"))
    >>> print(placebots.Writer().output(result, show=True))
    Case :1
    2
    R#R
    """

    def __init__(self, format: str = DEFAULT, symbols: str | None = None) -> None:
        self._dialect = dialect_for(format, symbols)
        self.goal = self._dialect.goal

    def drawing(self, board: Board, robots: Iterable[Cell] = ()) -> str:
        """The bare map, with `R` for each robot."""
        return writing.draw(board, self._dialect, robots)

    def input(self, boards: Sequence[Board]) -> str:
        """A file of these maps. One that the format cannot spell raises `InputError`."""
        return writing.write(boards, self._dialect)

    def output(self, result: Result, case: int = 1, *, show: bool = False) -> str:
        """The judge's output, with `unproved` for an unproved value. `show` adds the drawing."""
        return answer_text(case, result, self._dialect, show)
