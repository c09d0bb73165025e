"""Files of answers that users hand in, to be checked or compared."""

from collections.abc import Sequence

from placebots.formats.answers import StatedAnswer, parse_answers
from placebots.formats.dialects import DEFAULT, dialect_for
from placebots.formats.drawings import Drawing, parse_drawings
from placebots.formats.saved import Saved, parse_saved
from placebots.formats.solutions import Solution, is_solution, parse_solution
from placebots.formats.text import StrPath, load, warn
from placebots.values.board import Board
from placebots.values.errors import InputError, counted, whole


def read_answers(
    path: StrPath,
    boards: Sequence[Board],
    format: str = DEFAULT,
    symbols: str | None = None,
    *,
    case: int | None = None,
) -> list[tuple[int, Saved | Drawing | Solution]]:
    """Read saved results, maps with robots drawn on them, or a solver's solution file.

    Parameters
    ----------
    path
        The file; `-` is standard input.
    boards
        The maps that it answers.
    format, symbols
        As for `read`.
    case
        The map, from 1, whose exported model a solution file answers. By default the first.

    Returns
    -------
    list
        Pairs of a case's number, from 1, and an answer to give to `check`.

    Raises
    ------
    InputError
        If the file cannot be read, or lacks a case.

    Examples
    --------
    >>> board = placebots.Board.parse("oo")
    >>> _ = pathlib.Path("drawn.txt").write_text("Ro")
    >>> [(case, answer)] = placebots.read_answers("drawn.txt", [board])
    >>> case, placebots.check(board, answer).status
    (1, 'optimal')
    """
    dialect = dialect_for(format, symbols)
    text = load(path)
    if is_solution(text):
        return [(_case_of_solution(case, len(boards)), parse_solution(text))]
    if case is not None:
        raise InputError(
            f"a case is picked only for a solver's solution file, and {text.name} is none"
        )
    if text.content.lstrip()[:1] in set("{[") - set(dialect.meaning):
        return list(parse_saved(text, len(boards)))
    drawings = parse_drawings(text, dialect, boards)
    if len(drawings) != len(boards):
        held = counted(len(drawings), "map")
        raise InputError(f"{text.name} holds {held}, but the file of maps holds {len(boards)}")
    return list(enumerate(drawings, 1))


def _case_of_solution(case: int | None, cases: int) -> int:
    if case is not None:
        return whole("the case", case, 1, cases)
    if cases > 1:
        warn(f"case 1 of {cases}; --case picks another")
    return 1


def read_expected(
    path: StrPath, boards: Sequence[Board], format: str = DEFAULT
) -> list[StatedAnswer]:
    """Read a judge's output, for `verify_each` to compare with.

    Parameters
    ----------
    path
        The file; `-` is standard input.
    boards
        The maps that it answers.
    format
        The judge's name, as for `read`.

    Returns
    -------
    list
        An answer for each case, with its `value`, and its `robots` if the format gives them.
        The value is None where the output says `infeasible`.

    Raises
    ------
    InputError
        If the file is not that judge's output for these maps.

    Examples
    --------
    >>> _ = pathlib.Path("expected.txt").write_text("Case :1\\n3\\n")
    >>> board = placebots.Board.parse("o#o#o")
    >>> [answer.value for answer in placebots.read_expected("expected.txt", [board])]
    [3]
    """
    return parse_answers(load(path), dialect_for(format), boards)
