import re
from contextlib import suppress
from itertools import groupby
from string import ascii_lowercase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import placebots
from placebots import Board, InputError, InputWarning
from placebots.io.answers import stored
from support import cli, maps, objects, write

PUZZLE = Board(3, 4, b"o#oooooo#oo#", {(0, 1): 2, (2, 3): 1})
GRID = "-2--\n----\nx--1\n"
TATHAM = "4x3:a2fBb1"
PUZZ_LINK = "https://puzz.link/p?akari/4/3/gcj.h1"
PZPR = "pzprv3\nlightup\n3\n4\n. 2 . . \n. . . . \n- . . 1 \n"
KANPEN = "3\n4\n. 2 . .\n. . . .\n5 . . 1\n"
SAVED = """SAVEFILE:41:Simon Tatham's Portable Puzzle Collection
VERSION :1:1
GAME    :8:Light Up
PARAMS  :3:7x7
CPARAMS :10:4x3b20s4d0
DESC    :6:a2fBb1
"""


def read(text):
    return placebots.read(write("puzzles", text), "akari")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text",
    [
        GRID,
        GRID.replace("-", ".").replace("x", "#"),
        GRID.upper(),
        GRID.replace("\n", "\r\n\r\n"),
        "3 4\n" + GRID,
        "Puzzle 7\n3 4\n\n" + GRID.replace("", " "),
        "3,4,,\n-,2,-,-\n-,-,-,-\nx,-,-,1\n,,,\n",
        TATHAM,
        TATHAM.replace(":", "b20s4d0:"),
        "https://example.org/puzzles/js/lightup.html#" + TATHAM.replace(":", "%3A"),
        PUZZ_LINK,
        f'"{PUZZ_LINK}/"',
        "pzv.jp/p.html?lightup/4/3/g2l.hb",
        PUZZ_LINK.replace("akari", "akari/v:"),
        PUZZ_LINK.replace("?", "?type=player&"),
        PUZZ_LINK + "&fbclid=abc",
        PUZZ_LINK + "=&utm_source=a/b",
        ".2..\n....\n-..1",
        "3 4\n. 2 . .\n. . . .\n- . . 1",
        PZPR,
        PZPR.replace("\n", "/"),
        "https://puzz.link/p?" + PZPR.replace("\n", "/").replace(" ", "_"),
        "pzv.jp/p.html?" + PZPR.replace("\n", "/").replace(" ", "%20") + "&fbclid=a/b",
        PZPR.replace(". . . .", "+ . . +") + '. - . .\n. . . .\n. . . .\ninfo:{\n "a": "b/c"\n}',
        KANPEN,
        "Puzzle 7\n" + KANPEN.replace(". . . .", "* . . ."),
        SAVED,
        SAVED.replace("\n", "\r\n") + "NSTATES :1:2\nSTATEPOS:1:1\nMOVE    :4:L0,0",
    ],
)
def test_one_puzzle_in_every_spelling(text):
    assert Board.parse(text, "akari") == PUZZLE


@pytest.mark.filterwarnings("error")
def test_several_puzzles_in_a_file():
    assert read(f"{TATHAM}\n3 4\n{GRID}3 4\n{GRID}{PUZZ_LINK}\n{GRID}{TATHAM}") == [PUZZLE] * 6
    assert list(map(str, read("--\n-x\n\n1-\n--\n\n---\n-0-"))) == ["oo\no#", "1o\noo", "ooo\no0o"]


@pytest.mark.filterwarnings("error")
def test_each_puzzle_in_a_file_has_its_own_symbols():
    assert read(f"{PZPR}{KANPEN}{SAVED}{SAVED}3 4\n{GRID}{PZPR}{PZPR}{TATHAM}") == [PUZZLE] * 8


@pytest.mark.parametrize(
    ("text", "expected", "note"),
    [
        ("p?akari/3/2/g2", "o2o\nooo", "ends 4 cells early; the rest is read as white"),
        ("p?akari/2/1", "oo", "ends 2 cells early"),
        ("-.\nx-", "oo\n#o", "both '.' and '-' are read as white"),
        ("--\n-.", "##\n#o", "'-' is read as black"),
        (PZPR.replace(". 2", "# 2"), str(PUZZLE), "the player's lamps are left out"),
        (KANPEN.replace(". 2", "+ 2"), str(PUZZLE), "the player's lamps are left out"),
        (SAVED + "MOVE    :4:L0,0", str(PUZZLE), "the player's lamps are left out"),
    ],
)
def test_a_reading_that_may_not_be_meant_gets_a_note(text, expected, note):
    with pytest.warns(InputWarning, match=note):
        assert str(Board.parse(text, "akari")) == expected


def test_a_blank_line_that_may_be_a_slip():
    with pytest.raises(InputError, match="line 4: a new puzzle may begin here"):
        read("-2--\n----\n\nx--1\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 1\n- -", "11\noo"),
        ("1 1\n-", "o"),
        ("1 2\n- -", "oo"),
        ("-1\n--", "o1\noo"),
        ("1\n2\n-", "1\n2\no"),
        ("10\n01\n--", "10\n01\noo"),
        ("1\n2\n. 5", "o#"),
        ("1x1#2\n-----", "1#1#2\nooooo"),
    ],
)
def test_a_first_row_is_told_from_a_size_and_from_an_id(text, expected):
    assert str(Board.parse(text, "akari")) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("--\n-5", "line 2: unknown symbol '5' in column 2"),
        ("oo\no#", "line 1: unknown symbol 'o'.*would read as --format zoj1654"),
        ("3 2\n--\n--", "too few rows"),
        ("1 2\n--\n--", "line 3: too many rows"),
        ("7x7b20s4d0#12345", "a random seed and no puzzle"),
        (TATHAM[:-1], "has 11 cells, but its size asks for 12"),
        (TATHAM + "a", "has 13 cells"),
        (PUZZ_LINK[:-1] + "h", "has 13 cells"),
        ("4x3:a5fBb1", "unknown character '5'"),
        (PUZZ_LINK.replace("akari", "nurikabe"), "no game id or puzz.link URL of a Light Up"),
        ("https://example.org/range.html#" + TATHAM, "no game id"),
        ("99999x99999:a", "the limit is 100,000,000"),
        ("https://puzz.link/p?akari/99999/99999/z", "the limit is 100,000,000"),
        ("9999x9999:z", "has 26 cells"),
        (PZPR.replace("lightup", "slither"), "line 2: this file holds no Light Up puzzle"),
        (PZPR.replace("\n3\n", "\n4\n"), "too few rows"),
        (PZPR.replace("\n3\n", "\n2\n"), "too few rows"),
        (KANPEN.replace("3", "2"), "too many rows"),
        (SAVED.replace("Light Up", "Range"), "not of Light Up, but of 'Range'"),
        (SAVED.replace("DESC", "SEED"), "lacks a sound PARAMS or DESC"),
        (SAVED + "MOVE    :4:L1,0", "the move L1,0 is on no white cell"),
        ("0x3:", "at least one row and one column"),
    ],
)
def test_a_broken_puzzle(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def with_runs(symbols, letters):
    """Each run of white cells as letters, of which the nth stands for n cells."""
    parts = []
    for symbol, run in groupby(symbols):
        length = len(list(run))
        if symbol != "o":
            parts.append(symbol * length)
            continue
        whole, rest = divmod(length, len(letters))
        parts.append(letters[-1] * whole + (letters[rest - 1] if rest else ""))
    return "".join(parts)


@given(st.one_of(maps(12, "o" * 60 + "#1"), maps(5, "ooo#01234")))
def test_any_puzzle_survives_each_encoding(rows):
    def clue_and_whites(found):
        return "0123456789ABCDE"[int(found[0][0]) + 5 * (len(found[0]) - 1)]

    width, height, flat = len(rows[0]), len(rows), "".join(rows)
    tatham = with_runs(flat, ascii_lowercase).replace("#", "B")
    joined = re.sub("[0-4]o{0,2}", clue_and_whites, flat)
    puzz_link = with_runs(joined, ascii_lowercase[6:]).replace("#", ".").lower()
    grid = "\n".join(rows).replace("o", "-")
    for text in (f"{width}x{height}:{tatham}", f"p?akari/{width}/{height}/{puzz_link}", grid):
        assert str(Board.parse(text, "akari")) == "\n".join(rows)


@given(maps(4, "oo*#R0124"))
def test_a_board_with_clues_is_stored_and_read_back(rows):
    flat, cols = "".join(rows), len(rows[0])
    clues = {divmod(at, cols): int(symbol) for at, symbol in enumerate(flat) if symbol.isdigit()}
    board = Board(len(rows), cols, re.sub("[0-4]", "#", flat).encode(), clues)
    assert placebots.read(write("board", stored(board))) == [board]
    assert eval(repr(board)) == board


PIECES = [*'-.x#R0124 \n\n,";/:%?aBgz\0é²', "2 2\n", "1 1\n", "2x2:", "p?akari/2/2/", "9" * 5000]


@pytest.mark.filterwarnings("ignore::placebots.InputWarning")
@settings(max_examples=400)
@given(
    st.sampled_from(
        [
            "",
            GRID,
            TATHAM,
            PUZZ_LINK,
            PZPR,
            KANPEN,
            SAVED,
            "type octile\nheight 1\nwidth 2\nmap\n..",
        ]
    ),
    st.integers(0, 40),
    st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=8),
)
def test_any_text_gives_a_board_or_an_input_error(sound, at, noise):
    with suppress(InputError):
        board = Board.parse(sound[:at] + "".join(noise) + sound[at + 1 :], "akari")
        assert Board.parse(stored(board)) == board


def akari(*words, **options):
    return cli(*words, "--format", "akari", **options)


ONE_SOLUTION = "---\n-4-\n---\n"
CROSS = "4\n-R-\nR4R\n-R-\n"
IMPOSSIBLE = "3x1:a3a"


def played(*records):
    return SAVED.replace("4x3", "3x3").replace("6:a2fBb1", "3:d4d") + "\n".join(records)


def test_solve_draws_the_lamps_and_its_output_is_read_back():
    ran = akari("solve", "-", input=f"{ONE_SOLUTION}{IMPOSSIBLE}\n3x3:d4d")
    assert (ran.exit_code, ran.stdout) == (0, f"{CROSS}infeasible\n{CROSS}")
    write("puzzles", f"{ONE_SOLUTION}{IMPOSSIBLE}\n3x3:d4d")
    assert akari("check", "puzzles", write("out", ran.stdout)).exit_code == 0
    for output, code in [(ran.stdout, 0), ("4\ninfeasible\n4", 0), (ran.stdout[:-2] + "R", 1)]:
        expected = write("out", output)
        assert (
            akari("verify", "puzzles", "--expect", expected, "-m", "blocks:cbc").exit_code == code
        )


@pytest.mark.parametrize(
    ("drawing", "code"),
    [
        ("-R-\nR4R\n-R-", 0),
        ("3 3\n- o -\no x o\n- o -", 0),
        (".R.\nR-R\n.R.", 0),
        ("pzprv3\nlightup\n3\n3\n+ # .\n# 4 #\n. # .", 0),
        ("pzprv3\nlightup\n3\n3\n+ # .\n# 4 #\n. + .", 1),
        ("3\n3\n* + .\n+ 4 +\n. + .", 0),
        (played("MOVE:4:L0,0", "RESTART:3:d4d", "SOLVE:21:S;L1,0;L0,1;L2,1;L1,2"), 0),
        (played("MOVE:4:L0,0", "MOVE:4:I0,0", "MOVE:29:L2,2;L1,0;L0,1;L2,1;L1,2;L2,2"), 0),
        (played("STATEPOS:1:2", "MOVE:14:L1,0;L0,1;L2,1", "MOVE:4:L1,2"), 1),
        ("R--\n-4-\n--R", 1),
        ("-R-\nR3R\n-R-", 1),
        ("infeasible", 1),
    ],
)
def test_check_takes_a_drawn_solution(drawing, code):
    assert akari("check", write("puzzle", ONE_SOLUTION), write("mine", drawing)).exit_code == code
    puzzle = Board.parse(ONE_SOLUTION, "akari")
    result = placebots.check(puzzle, drawing, rules=placebots.Rules(goal="guard"))
    assert result.status == ["optimal", "invalid"][code]


@pytest.mark.parametrize("middle", "x0")
def test_a_solution_need_not_have_the_fewest_lamps(middle):
    puzzle = write("puzzle", f"---x{middle}\n-x-xx\n---xx")
    lamps = f"-R-x{middle}\nRxRxx\n-R-xx"
    ran = akari("check", puzzle, write("mine", lamps))
    said = "case 1: this is a solution of the puzzle; another has only 2 lamps\n"
    assert (ran.exit_code, ran.stdout) == (0, said)
    assert akari("check", puzzle, write("stated", f"4\n{lamps}")).exit_code == 1
    assert akari("check", puzzle, "mine", "--goal", "dominate").exit_code == 1
    assert akari("check", puzzle, write("dark", lamps.replace("R", "-", 1))).exit_code == 1
    assert "several solutions" in akari("count", puzzle).stdout


def test_guard_is_only_the_default_and_a_saved_result_keeps_its_own_rules():
    write("puzzle", "--\n-x")
    assert objects(akari("solve", "puzzle", "--json").stdout)[0]["value"] == 1
    saved = write("saved", akari("solve", "puzzle", "--goal", "most", "--json").stdout)
    assert "2 is proved optimal under plain rules" in akari("check", "puzzle", saved).stdout
    assert akari("check", "puzzle", saved, "--goal", "guard").exit_code == 1


def test_no_stress_without_a_judge():
    assert "no online judge's format" in cli("stress", "--format", "akari", "true").stderr
