"""Light Up puzzles in code: puzz.link URLs, and ids and saved games of Simon Tatham's program."""

import re
from string import ascii_lowercase
from urllib.parse import unquote

from placebots.formats.reader import Reader, board_with_clues
from placebots.values.board import OPEN, PIN, Board, Cell, check_size, repaint
from placebots.values.errors import InputError, counted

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


def read_link(reader: Reader) -> Board:
    line = reader.take("a puzzle")
    text = unquote(line.trimmed())
    if found := TATHAM_ID.fullmatch(text):
        return _from_id(found)
    if found := PUZZ_LINK.fullmatch(text):
        rows, cols = int(found[2]), int(found[1])
        symbols = _decoded(rows, cols, found[3] or "", PUZZ_LINK_CODES, may_end_early=True)
        if missing := rows * cols - len(symbols):
            cells = counted(missing, "cell")
            reader.doubt(line.number, f"the link ends {cells} early; the rest is read as white")
        return board_with_clues(rows, cols, symbols.ljust(rows * cols, b"o"))
    if TATHAM_SEED.fullmatch(text):
        raise InputError("this id holds a random seed and no puzzle; copy the game id, with a ':'")
    raise InputError(f"{line.quoted()} is no game id or puzz.link URL of a Light Up puzzle")


def _from_id(found: re.Match[str]) -> Board:
    rows, cols = int(found[2]), int(found[1])
    return board_with_clues(rows, cols, _decoded(rows, cols, found[3], TATHAM_CODES))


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


def read_tatham_save(reader: Reader) -> Board:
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
    board = _from_id(game_id)
    moves = [record for record in records if record[0] in ("MOVE", "SOLVE", "RESTART")]
    if re.fullmatch(SIZE, game.get("STATEPOS", "")):
        del moves[int(game["STATEPOS"]) - 1 :]  # the player has undone these
    return repaint(board, _lamps_after(moves, board), PIN)


def _lamps_after(moves: list[tuple[str, str]], board: Board) -> set[Cell]:
    """`L` switches a cell's lamp on or off, and `I` marks the cell as having none."""
    lamps: set[Cell] = set()
    for kind, steps in moves:
        if kind == "RESTART":
            lamps.clear()
            continue
        for action, x, y in re.findall(f"([LI]){SIZE},{SIZE}", steps):
            row, col = int(y), int(x)
            is_on_board = row < board.rows and col < board.cols
            if not is_on_board or board.cells[row * board.cols + col] != OPEN:
                raise InputError(f"the move {action}{x},{y} is on no white cell")
            if action == "L" and (row, col) not in lamps:
                lamps.add((row, col))
            else:
                lamps.discard((row, col))
    return lamps
