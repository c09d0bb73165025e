"""Parse Light Up (Akari) puzzles: grids, puzz.link URLs, game ids and saved games."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from string import ascii_lowercase
from urllib.parse import unquote

from placebots.errors import InputError
from placebots.grids.dialects import Dialect
from placebots.grids.reader import Line, PlainGrid, Reader, check_size, grid_with_clues, numbers
from placebots.text import counted

# Both kinds give the width first. An id may have settings of the game after its size.
SIZE = "([0-9]{1,99})"
TATHAM_SIZE = rf"(?:\S*lightup\S*#)?{SIZE}x{SIZE}(?:[a-z][a-z0-9]*)?"
TATHAM_ID = re.compile(TATHAM_SIZE + r":(\S*)")
TATHAM_SEED = re.compile(TATHAM_SIZE + r"#\S+")
TATHAM_RECORD = re.compile(r"([A-Z]+) *:[0-9]+:(.*)")
# The puzzle is one part of the query. Sites that pass a link on add parts of their own.
PUZZ_LINK = re.compile(
    rf"\S*[?&](?:akari|lightup)(?:_edit|_play)?(?:/v:[^/\s]*)?/{SIZE}/{SIZE}"
    r"(?:/([^\s/&=?#]*))?/?(?:[&=?#]\S*)?"
)

# What each character of a body stands for, in the symbols of `str(board)`.
TATHAM_CODES = {
    "B": "#",
    **{clue: clue for clue in "01234"},
    **{letter: "o" * run for run, letter in enumerate(ascii_lowercase, 1)},
}
PUZZ_LINK_CODES = {
    ".": "#",
    **{clue: clue for clue in "01234"},
    **{code: clue + "o" for code, clue in zip("56789", "01234", strict=True)},
    **{code: clue + "oo" for code, clue in zip("abcde", "01234", strict=True)},
    **{letter: "o" * run for run, letter in enumerate("ghijklmnopqrstuvwxyz", 1)},
}

# What the symbols of saved games stand for, in those of `str(board)`. Each has a mark for a lamp,
# and one for a cell that the player keeps empty.
PZPR_SYMBOLS = {"-": "#", "#": "R", "+": "o"}
KANPEN_SYMBOLS = {"5": "#", "+": "R", "*": "o"}
PZPR_HEADER = re.compile(r"(?:\S*[?&])?(pzprv3(?:\.[0-9]+)?(?:/.*|$))", re.IGNORECASE)


def read_puzzles(reader: Reader) -> list[PlainGrid]:
    if not _is_link(reader, reader.lines[0]) and _saved_game_reader(reader) is None:
        reader.skip_title()
    puzzles = []
    while reader.lines:
        if read_game := _saved_game_reader(reader):
            puzzles.append(_saved_game(reader, read_game))
        elif _is_link(reader, reader.lines[0]):
            puzzles.append(_read_link(reader))
        elif _has_size_line(reader):
            rows, cols = reader.header(2, "the size as 'rows cols'")
            puzzles.append(_sized_grid(reader, rows, cols, reader.dialect))
        else:
            puzzles += _bare_grids(reader)
    return puzzles


def read_grid(
    reader: Reader, rows: int, cols: int | None = None, dialect: Dialect | None = None
) -> PlainGrid:
    """A dash is white, unless the rows have dots for that and nothing else for black."""
    check_size(rows, 1)
    dialect = dialect or reader.dialect
    marks = "".join(line.text for line in islice(reader.lines, rows))
    if "." in marks and "-" in marks:
        first = reader.lines[0].number
        if re.search("[xX#5]", marks):
            reader.warn(first, "both '.' and '-' are read as white, as black has another mark")
            return reader.grid(rows, cols, dialect)
        if marks.count("-") > marks.count("."):
            reader.warn(first, "'-' is read as black and '.' as white; if not, write 'x' for black")
        dialect = _with_aliases(dialect, {"-": "#"})
    return reader.grid(rows, cols, dialect)


def _read_link(reader: Reader) -> PlainGrid:
    line = reader.take("a puzzle")
    text = unquote(line.trimmed())
    if found := TATHAM_ID.fullmatch(text):
        return _from_id(found)
    if found := PUZZ_LINK.fullmatch(text):
        rows, cols = int(found[2]), int(found[1])
        symbols = _decoded(rows, cols, found[3] or "", PUZZ_LINK_CODES, may_end_early=True)
        if missing := rows * cols - len(symbols):
            cells = counted(missing, "cell")
            reader.warn(line.number, f"the link ends {cells} early; the rest is read as white")
        return grid_with_clues(rows, cols, symbols.ljust(rows * cols, b"o"))
    if TATHAM_SEED.fullmatch(text):
        raise InputError("this id holds a random seed and no puzzle; copy the game id, with a ':'")
    raise InputError(f"{line.quoted()} is no game id or puzz.link URL of a Light Up puzzle")


def _from_id(found: re.Match[str]) -> PlainGrid:
    rows, cols = int(found[2]), int(found[1])
    return grid_with_clues(rows, cols, _decoded(rows, cols, found[3], TATHAM_CODES))


def _decoded(
    rows: int, cols: int, body: str, codes: dict[str, str], may_end_early: bool = False
) -> bytes:
    check_size(rows, cols)
    if strange := body.translate(dict.fromkeys(map(ord, codes))):
        raise InputError(f"unknown character {strange[0]!r} in the puzzle's description")
    length = sum(body.count(code) * len(cells) for code, cells in codes.items())
    # A last code that joins a clue with the white cells after it may run past the end.
    last = codes[body[-1]] if body else ""
    overrun = len(last) - 1 if last[:1].isdigit() else 0
    if length > rows * cols + overrun or (length < rows * cols and not may_end_early):
        raise InputError(
            f"the puzzle's description has {counted(length, 'cell')}, "
            f"but its size asks for {rows * cols:,}"
        )
    return body.translate(str.maketrans(codes))[: rows * cols].encode()


def _tatham_file(reader: Reader) -> PlainGrid:
    """A saved game, with the player's lamps as pins."""
    reader.take("SAVEFILE")
    records: list[tuple[str, str]] = []
    while reader.lines and (found := TATHAM_RECORD.fullmatch(reader.lines[0].trimmed())):
        if found[1] == "SAVEFILE":
            break
        reader.take("a record")
        records.append((found[1], found[2]))
    game = dict(records)
    if game.get("GAME") != "Light Up":
        raise InputError(f"this saved game is not of Light Up, but of {game.get('GAME')!r}")
    size = game.get("CPARAMS") or game.get("PARAMS")  # of this game, or of the next new one
    game_id = TATHAM_ID.fullmatch(f"{size}:{game.get('DESC')}")
    if game_id is None or "DESC" not in game:
        raise InputError("the saved game lacks a sound PARAMS or DESC")
    grid = _from_id(game_id)
    moves = [record for record in records if record[0] in ("MOVE", "SOLVE", "RESTART")]
    if re.fullmatch(SIZE, game.get("STATEPOS", "")):
        del moves[int(game["STATEPOS"]) - 1 :]  # the player has undone these
    return _replay(moves, grid)


def _replay(moves: list[tuple[str, str]], puzzle: PlainGrid) -> PlainGrid:
    """Put the player's lamps on the puzzle. `L` toggles a lamp, and `I` marks a cell as empty."""
    lamps: set[int] = set()
    for kind, steps in moves:
        if kind == "RESTART":
            lamps.clear()
            continue
        for action, x, y in re.findall(f"([LI]){SIZE},{SIZE}", steps):
            at = int(y) * puzzle.cols + int(x)
            if int(y) >= puzzle.rows or int(x) >= puzzle.cols or puzzle.cells[at] != ord("o"):
                raise InputError(f"the move {action}{x},{y} is on no white cell")
            if action == "L" and at not in lamps:
                lamps.add(at)
            else:
                lamps.discard(at)
    cells = bytearray(puzzle.cells)
    for at in lamps:
        cells[at] = ord("R")
    return puzzle._replace(cells=bytes(cells))


def _with_aliases(dialect: Dialect, symbols: dict[str, str]) -> Dialect:
    return replace(dialect, aliases=(*dialect.aliases, *symbols.items()))


def _saved_game_reader(reader: Reader) -> Callable[[Reader], PlainGrid] | None:
    """The parser of the saved game that begins at the next line, if one does."""
    first, *others = islice(reader.lines, 3)
    if first.trimmed().startswith("SAVEFILE:"):
        return _tatham_file
    if PZPR_HEADER.match(first.trimmed()):
        return _pzpr_file
    # Two numbers on a line each could also be rows, but then the third row would be as wide.
    sizes = [numbers(line) for line in (first, *others[:1])]
    if len(others) == 2 and all(size and len(size) == 1 for size in sizes):
        widths = {len(line.trimmed()) for line in (first, *others)}
        return _kanpen_file if len(widths) > 1 else None
    return None


def _saved_game(reader: Reader, read_game: Callable[[Reader], PlainGrid]) -> PlainGrid:
    """A player's lamps are an answer, and no part of the puzzle."""
    first = reader.lines[0].number
    played = read_game(reader)
    if reader.dialect.is_answer or b"R" not in played.cells:
        return played
    reader.warn(first, "the player's lamps are left out; `check FILE FILE` tests them")
    return played._replace(cells=played.cells.replace(b"R", b"o"))


def _size_on_two_lines(reader: Reader) -> tuple[int, int]:
    (rows,) = reader.header(1, "the number of rows")
    (cols,) = reader.header(1, "the number of columns")
    return rows, cols


def _kanpen_file(reader: Reader) -> PlainGrid:
    rows, cols = _size_on_two_lines(reader)
    return _sized_grid(reader, rows, cols, _with_aliases(reader.dialect, KANPEN_SYMBOLS))


def _pzpr_file(reader: Reader) -> PlainGrid:
    header = reader.take("pzprv3")
    # The lines may be joined by slashes, as in a link, which also writes `_` for a space.
    file = PZPR_HEADER.sub(r"\1", header.trimmed()).partition("&")[0]
    _, *joined = filter(None, unquote(file).replace("_", " ").split("/"))
    reader.lines.extendleft(Line(header.number, text) for text in reversed(joined))
    kind = reader.take("the kind of puzzle")
    if kind.trimmed().lower() not in ("lightup", "akari"):
        raise InputError(f"this file holds no Light Up puzzle, but {kind.quoted()}")
    rows, cols = _size_on_two_lines(reader)
    dialect = _with_aliases(reader.dialect, PZPR_SYMBOLS)
    grid = reader.grid(rows, cols, dialect)
    if _row_follows(reader) and reader.is_row(reader.lines[0], dialect):
        reader.grid(rows, cols, dialect)  # the clues that the player has ticked off
    if reader.lines and reader.lines[0].text.startswith(("info:", "history:")):
        while reader.lines and not PZPR_HEADER.match(reader.lines[0].trimmed()):
            reader.take("the author's name, or the player's moves")
    return grid


def _is_link(reader: Reader, line: Line) -> bool:
    """Is the line meant as an id or a URL, whether or not it is a sound one?"""
    text = line.trimmed()
    return bool(re.match(r"[0-9]+x[0-9]|\S*[/?]\S*$", text)) and not reader.is_row(line)


def _has_size_line(reader: Reader) -> bool:
    """Two numbers could also be a first row. But two clues side by side there are 0 or 1."""
    size = numbers(reader.lines[0])
    if size is None or len(size) != 2:
        return False
    if size == [1, 1]:
        return len(reader.lines) > 1 and len(reader.lines[1].trimmed()) == 1
    return max(size) > 1


def _row_follows(reader: Reader) -> bool:
    """Is there another line, and one that is no link, no size and no saved game?"""
    if not reader.lines or _saved_game_reader(reader):
        return False
    return not _is_link(reader, reader.lines[0]) and not _has_size_line(reader)


def _sized_grid(reader: Reader, rows: int, cols: int, dialect: Dialect) -> PlainGrid:
    grid = read_grid(reader, rows, cols, dialect)
    if _row_follows(reader):
        raise reader.surplus(grid, dialect)
    return grid


def _bare_grids(reader: Reader) -> list[PlainGrid]:
    """Grids with no size line, and blank lines between them."""
    grids = [_bare_grid(reader)]
    while _row_follows(reader):
        line = reader.lines[0]
        above = grids[-1]
        grid = _bare_grid(reader)
        both_square = above.rows == above.cols and grid.rows == grid.cols
        if above.cols == grid.cols and not both_square:
            reader.last = line
            raise InputError(
                "a new puzzle may begin here. If the rows above belong to it, "
                "delete the blank line; if not, put 'rows cols' above each puzzle"
            )
        grids.append(grid)
    return grids


def _bare_grid(reader: Reader) -> PlainGrid:
    """The rows that follow at even spacing, since a file may have a blank line after each."""
    first = reader.lines[0].number
    spacing = reader.lines[1].number - first if len(reader.lines) > 1 else 1
    rows = 0
    for line in reader.lines:
        if line.number != first + rows * spacing or _is_link(reader, line):
            break
        rows += 1
    return read_grid(reader, rows)
