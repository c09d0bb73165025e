"""Read a file of answers of any kind, and match its answers to the cases."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from placebots.errors import InputError, warn, whole
from placebots.grids.dialects import DEFAULT, Dialect, dialect_for
from placebots.grids.graphs import parse_vertices
from placebots.grids.reader import Text
from placebots.io.answers import StatedAnswer, parse_answers
from placebots.io.drawings import Drawing, parse_drawings
from placebots.io.files import StrPath, load
from placebots.io.maps import read
from placebots.io.positions import find_heading, parse_positions
from placebots.io.saved import FalseSummary, Saved, parse_saved, recorded_reading
from placebots.io.solutions import Solution, is_solution, parse_solution
from placebots.model.board import Board
from placebots.model.claim import Status
from placebots.model.frame import Reading
from placebots.text import counted

Given = Saved | Drawing | Solution


def read_answers(
    path: StrPath,
    boards: Sequence[Board],
    format: str = DEFAULT,
    symbols: str | None = None,
    *,
    case: int | None = None,
) -> list[tuple[int, Saved | Drawing | Solution]]:
    """Read saved results, maps with robots drawn on them, positions, or a solver's solution.

    Parameters
    ----------
    path
        The file; `-` is standard input.
    boards
        The maps that it answers.
    format, symbols
        As for `read`.
    case
        Only this map, from 1. The file may answer all the maps, or this one alone. By default a
        solution file or a list of positions answers the first, and any other file all.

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
    return _answers(text, _saved(text, dialect), boards, dialect, case)


def read_with_answers(
    maps: StrPath, answers: StrPath, *, case: int | None = None, **reading: Any
) -> tuple[list[Board], list[tuple[int, Given]]]:
    """Read a file of maps and a file of their answers, the maps as a saved result records.

    Parameters
    ----------
    maps, answers
        The two files.
    case
        As for `read_answers`.
    **reading
        Arguments of `read`, such as `cell`. They count before those that the first result records.

    Returns
    -------
    boards, answers
        What `read` and `read_answers` return.

    Examples
    --------
    >>> import json
    >>> (plan,) = placebots.read("instances/floor-plan.png", cell=10)
    >>> _ = pathlib.Path("saved.json").write_text(json.dumps(placebots.solve(plan).to_dict()))
    >>> files = "instances/floor-plan.png", "saved.json"
    >>> [board], [(_, saved)] = placebots.read_with_answers(*files)
    >>> board.reading.cell, placebots.check(board, saved).status
    (10, 'optimal')
    """
    given = Reading(**{name: each for name, each in reading.items() if name != "pins"})
    text = load(answers)
    saved = _saved(text, dialect_for(given.format, given.symbols))
    try:
        chosen = recorded_reading(saved[0][1]) if saved else given
    except InputError as error:
        raise InputError(f"{text.name}: {error}") from None
    boards = read(maps, **asdict(chosen) | reading)
    chosen = boards[0].reading
    return boards, _answers(text, saved, boards, dialect_for(chosen.format, chosen.symbols), case)


def read_starts(path: StrPath, boards: Sequence[Board], case: int | None) -> dict[int, list[Given]]:
    """Read warm starts, by case.

    A saved result is matched by its map's digest, so some cases may get none.
    """
    text = load(path)
    dialect = dialect_for(boards[0].reading.format, boards[0].reading.symbols)
    saved = _saved(text, dialect)
    if saved is None:
        answers = _answers(text, None, boards, dialect, case if _is_list(text) else None)
        return {number: [answer] for number, answer in answers}
    cases = {board.sha256: number for number, board in reversed(list(enumerate(boards, 1)))}
    found: dict[int, list[Given]] = {}
    for number, record in saved:
        if isinstance(record, FalseSummary):
            raise InputError(f"{text.name}: {record.reason}")
        digest = str(record.get("board"))
        if 1 <= number <= len(boards) and boards[number - 1].sha256 == digest:
            found.setdefault(number, []).append(record)
        elif digest in cases:
            found.setdefault(cases[digest], []).append(record)
    if not found or (case is not None and case not in found):
        reading = recorded_reading(saved[0][1]) if saved else boards[0].reading
        hint = "" if reading == boards[0].reading else f", or to this one read with {reading}"
        raise InputError(f"{text.name}: the result belongs to another map{hint}")
    return found


def _saved(text: Text, dialect: Dialect) -> list[tuple[int, Saved]] | None:
    """The results in the text, or None if it is another kind of answer."""
    is_json = text.content.lstrip()[:1] in set("{[") - set(dialect.meaning)
    return parse_saved(text) if is_json and not is_solution(text) else None


def _is_list(text: Text) -> bool:
    """Whether it lists the robots of one map, and does not draw them."""
    return is_solution(text) or find_heading(text) is not None


def _answers(
    text: Text,
    saved: list[tuple[int, Saved]] | None,
    boards: Sequence[Board],
    dialect: Dialect,
    case: int | None,
) -> list[tuple[int, Given]]:
    if case is not None:
        case = whole("the case", case, 1, len(boards))
    if saved is None and boards[0].edges is not None:
        cells = list(boards[(case or 1) - 1].vertices)
        if (vertices := parse_vertices(text, len(cells))) is not None:
            robots = {cells[vertex - 1]: 1.0 for vertex in vertices}
            return [(case or 1, Solution(Status.OPTIMAL, robots, has_status=False))]
    if saved is None and _is_list(text):
        if case is None and len(boards) > 1:
            warn(f"case 1 of {len(boards)}; --case picks another")
        case = case or 1
        if (heading := find_heading(text)) and not is_solution(text):
            return [(case, parse_positions(text, heading, boards[case - 1]))]
        return [(case, parse_solution(text))]
    wanted = {case} if case else set(range(1, len(boards) + 1))
    if saved is not None:
        if missing := wanted - {number for number, _ in saved}:
            hint = "" if case else "; to check one case alone, give --case"
            raise text.error(None, f"there is no result for case {min(missing)}{hint}")
        return [(number, result) for number, result in saved if case in (None, number)]
    if case is not None:
        with suppress(InputError):
            drawing, *others = parse_drawings(text, dialect, [boards[case - 1]])
            if not others:
                return [(case, drawing)]
    drawings = parse_drawings(text, dialect, boards)
    if len(drawings) != len(boards):
        held = counted(len(drawings), "map")
        raise InputError(f"{text.name} holds {held}, but the file of maps holds {len(boards)}")
    return [(number, drawings[number - 1]) for number in sorted(wanted)]


def read_expected(
    path: StrPath, boards: Sequence[Board], format: str = DEFAULT, *, case: int | None = None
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
    case
        Only this map, from 1. The file may answer all the maps, or this one alone.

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
    text, dialect = load(path), dialect_for(format)
    if case is None:
        return parse_answers(text, dialect, boards)
    case = whole("the case", case, 1, len(boards))
    with suppress(InputError):
        return parse_answers(text, dialect, [boards[case - 1]], first=case)
    return [parse_answers(text, dialect, boards)[case - 1]]
