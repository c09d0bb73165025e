from pathlib import Path

import pytest

import placebots
from placebots import Board, InputError
from support import FIRST, SAMPLE, SECOND, board, cli, write

CLEAN = SAMPLE.read_text()


def separated(mark, width=0, quote=""):
    rows = (line.split() if line[0].isdigit() else list(line) for line in CLEAN.splitlines())
    cells = ([f"{quote}{c}{quote}" for c in row] + [""] * (width - len(row)) for row in rows)
    return "\n".join(map(mark.join, cells))


SAME = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": "\ufeff" + CLEAN,
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n"),
    "spaces around": "  " + CLEAN.replace("\n", " \t\n  "),
    "no final newline": CLEAN.rstrip(),
    "capitals": CLEAN.replace("o", "O"),
    "title": "Robots, round 2\n" + CLEAN,
    "details": "Robots\nExported: 31 December 2026\n\nSheet,1\n" + CLEAN,
    "spaces": separated(" "),
    "tabs": separated("\t", 4),
    "commas": separated(",", 4),
    "semicolons, padded": "My maps;;;;;\n;;;;;\n" + separated(";", 6),
    "quoted": separated(",", 4, '"'),
    "quoted empty row": '"","","",""\n' + separated(",", 4, '"') + '\n"","","",""',
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_files_as_people_save_them(text):
    assert placebots.read(write("maps.txt", text)) == [board(FIRST), board(SECOND)]


@pytest.mark.parametrize("text", ["o*o\noo#", "2 3\no*o\noo#", "1\n2 3\no*o\noo#", "o,*,o\no,o,#"])
def test_the_three_layouts(text):
    assert Board.parse(text) == board("o*o/oo#")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: there is no map"),
        ("oo\no\n", "line 2: ragged row"),
        ("2 2\noo\nooo\n", "line 3: ragged row"),
        ("oo\noz\n", "line 2: unknown symbol 'z' in column 2"),
        ("3 2\noo\noo\n", "line 3: too few rows"),
        ("2\n2 1\no\n1 1\no\n", "line 4: too few rows"),
        ("1 2\noo\noo\n", "line 3: too many rows"),
        ("2\n1 1\no\n", "line 3: too few cases"),
        ("1\n1 1\no\n1 1\no\n", "line 4: too many cases"),
        ("o,,o\no,o,o\n", "line 1: cell 2 of the row is empty"),
        ("0 3\n", "line 1: a map needs at least one row"),
        ("1000000000 1000000000\n", "limit is 100,000,000"),
        ("2\n.X\n..\n0\n", "would read as --format firenet"),
    ],
)
def test_a_broken_file_gets_one_message_and_no_answer(text, message):
    ran = cli("solve", write("bad.txt", text))
    assert (ran.exit_code, ran.stdout, ran.stderr.count("\n")) == (2, "", 1)
    assert ran.stderr.startswith("error: bad.txt, line ")
    assert message in ran.stderr


def test_unreadable_files():
    Path("wide.txt").write_text(CLEAN, "utf-16")
    for name, message in [
        ("wide.txt", "line 1: not UTF-8"),
        ("none", "No such"),
        (".", "directory"),
    ]:
        with pytest.raises(InputError, match=message):
            placebots.read(name)


@pytest.mark.parametrize(
    ("name", "text", "output"),
    [
        ("zoj1654", "1\n1 5\no*o#o\n", "Case :1\n2\n"),
        ("hdu5093", "2\n1 5\n*o*#*\n1 1\no\n", "2\n0\n"),
        ("heoi2016", "1 5\n*x*#*\n", "2\n"),
        ("ceoi2002", "2 3\n0 2 0\n1 1 1\n", "2\n1 1\n1 3\n"),
        ("firenet", "3\n.X.\nXXX\n.X.\n1\nX\n0\n", "4\n0\n"),
        ("uva12668", "2\n..\n..\n1\n.\n", "2\n1\n"),
        ("poj2226", "2 3\n*.*\n***\n", "3\n"),
        ("abc274g", "1 3\n.#.\n", "2\n"),
        ("poj3041", "3 3\n1 1\n1 3\n2 1\n", "2\n"),
    ],
)
def test_each_judges_format(name, text, output):
    for each in (text, "\ufeffA title\r\n" + text.replace("\n", " \r\n\r\n")):
        assert cli("solve", write("in", each), "--format", name).stdout == output
    assert cli("verify", "in", "--format", name, "--expect", write("out", output)).exit_code == 0
    shown = cli("solve", "in", "--format", name, "--show").stdout
    assert cli("check", "in", write("shown", shown), "--format", name).exit_code == 0
    made = cli("generate", "random", "--rows", 4, "--format", name).stdout
    assert placebots.read(write("made", made), name)[0].rows == 4


def test_symbols():
    assert Board.parse(".-.X.", symbols=".-X") == board("o*o#o")
    assert Board.parse("0 1 0\n0 0 2", symbols="012") == board("o*o/oo#")
    with pytest.raises(InputError, match="three different"):
        Board.parse("o", symbols="oo#")


def test_a_blank_line_inside_a_bare_map_is_pointed_out():
    with pytest.warns(placebots.InputWarning, match="line 2: a blank line") as caught:
        assert Board.parse("oo\n\noo\n\no#") == board("oo/oo/o#")
    assert [warning.filename for warning in caught] == [__file__]
    ran = cli("solve", write("two", "oo\noo\n\noo\noo\n"))
    assert (ran.exit_code, ran.stdout) == (2, "")
    assert ran.stderr.startswith("error: two, line 4: a blank line stands above")
    assert "To give several cases, put their number on the first line" in ran.stderr
    assert cli("solve", write("one", "\noo\noo\n\n")).stderr == ""


def test_what_a_spreadsheet_puts_above_the_rows():
    assert str(Board.parse("sep=;\no;*\n#;o")) == "o*\n#o"
    with pytest.raises(InputError, match=r"line 1: .*if this line is a title, delete it"):
        Board.parse("Ground floor;\no;*\n#;o")
