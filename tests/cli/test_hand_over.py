"""From a plan to what is handed over: positions, saved results and budgets."""

import json
import shutil
from pathlib import Path

import pytest

import placebots
from support import ROOT, board, cli, objects, write

OFFICE = ROOT / "instances" / "floor-plan.png"
ROOMS = "oooo##oo\noooo##oo\n"  # under --cell 2, an area of two cells and a pocket
READING = ["--cell", 2, "--scale", 0.25, "--main-area"]


def test_the_list_and_json_have_the_same_positions():
    done = cli("solve", write("map.txt", "o#\n#*\n#o"), "--scale", 0.5, "--json", "--out", "at.csv")
    assert Path("at.csv").read_text() == "row,col,x,y,number\n0,0,0.25,0.25,1\n2,1,0.75,1.25,2\n"
    (result,) = objects(done.stdout)
    assert (result["positions"], result["unit"]) == ([[0.25, 0.25], [0.75, 1.25]], "m")


@pytest.mark.parametrize(
    ("listed", "code", "said"),
    [
        ("row,col,x,y\n0,0,0.25,0.25\n2,1,0.75,1.25\n", 0, "2 is proved optimal"),
        ("\ufeffName;Y;X;Col;Row\r\nhall;1,3;0,8;1;2\r\n;;;;\r\nlab;;;0;0", 0, "2 is proved"),
        ("row\tcol\n0\t0\n", 1, "a better placement has 2"),
        ("row,col,x,y\n0,0,0.75,0.25\n", 2, "line 2: the cell (0, 0) lies at (0.25, 0.25)"),
        ("row,col\n0,1\n", 2, "(0, 1) is no open cell"),
        ("row,col\n-1,1\n", 2, "(-1, 1) is no open cell"),
        ("row,col\n0,0\n0,0\n", 2, "line 3: (0, 0) is listed twice"),
        ("row,col\n0,0,5\n", 2, "expected 'row,col', found '0,0,5'"),
        ("row,col,x,y\n0,0,0.75,\n", 2, "line 2: the cell (0, 0) lies at (0.25, 0.25)"),
        ("x,y\n0.1,0.4\n0.9,1.2\n", 0, "2 is proved"),
        ("x (m);y (m)\n0,7;0,2\n", 2, "(0.7, 0.2) is not on the floor"),
        (",row,col\n0,0.0,0.0\n1,2.0,1.0\n", 0, "2 is proved"),
        ("row,col\n0.5,0\n", 2, "expected 'row,col'"),
        ("x,y\nnan,inf\n", 2, "expected 'x,y'"),
        ("Plan B\nrow,col\n0,0\n2,1", 0, "2 is proved"),
    ],
)
def test_the_list_is_checked_as_a_spreadsheet_saves_it(listed, code, said):
    done = cli("check", write("map.txt", "o#\n#*\n#o"), write("at.csv", listed), "--scale", 0.5)
    assert (done.exit_code, said in done.output) == (code, True), done.output


@pytest.mark.parametrize("command", ["solve", "count", "verify"])
def test_a_saved_result_says_how_to_read_its_map(command):
    saved = cli(command, write("map.txt", ROOMS), *READING, "--json").stdout
    done = cli("check", "map.txt", "-", input=saved)
    assert (done.exit_code, done.stdout[:27]) == (0, "case 1: 1 is proved optimal")
    assert "on the map read with --cell 2 --scale 0.25 --main-area" in done.stdout


def test_its_proof_is_exported_from_the_two_files_too():
    saved = write("saved.json", cli("solve", write("map.txt", ROOMS), *READING, "--json").stdout)
    assert cli("export", "map.txt", "--result", saved, "--out", "proof.vipr").exit_code == 0
    assert "RTP range 1 1" in Path("proof.vipr").read_text()


def test_a_saved_result_records_its_threshold_and_its_format():
    for file, options in {
        OFFICE: ["--cell", 10, "--threshold", 200],
        write("map.txt", "1\n1 3\n*o*\n"): ["--format", "hdu5093"],
    }.items():
        saved = cli("solve", file, *options, "--json").stdout
        assert cli("check", file, "-", input=saved).exit_code == 0


def test_an_option_counts_before_the_record():
    saved = cli("solve", write("map.txt", ROOMS), *READING, "--json").stdout
    done = cli("check", "map.txt", "-", "--cell", 1, input=saved)
    assert done.exit_code == 1
    assert "belongs to another map, or to this one read with --cell 2 " in done.stdout


@pytest.mark.parametrize(
    ("change", "code", "message"),
    [
        ({"positions": [[9, 9]]}, 1, "positions are not those of its cells"),
        ({"unit": "px"}, 1, "positions are not those of its cells"),
        ({"reading": {"cell": 0}}, 2, "reading is malformed"),
        ({"reading": {"format": []}}, 2, "reading is malformed"),
        ({"reading": {"path": "other.txt"}}, 2, "reading is malformed"),
        ({"reading": 7}, 2, "reading is malformed"),
    ],
)
def test_a_record_that_was_changed(change, code, message):
    (saved,) = objects(cli("solve", write("map.txt", ROOMS), *READING, "--json").stdout)
    done = cli("check", "map.txt", "-", input=json.dumps(saved | change))
    assert done.exit_code == code
    assert message in done.output


def test_a_result_that_records_no_reading_is_checked_with_the_options():
    (plan,) = placebots.read(OFFICE, cell=10)
    saved = placebots.solve(placebots.Board(plan.rows, plan.cols, plan.cells)).to_dict()
    del saved["reading"]
    assert cli("check", OFFICE, "-", "--cell", 10, input=json.dumps(saved)).exit_code == 0


def test_the_plan_is_not_written_over():
    shutil.copy(OFFICE, "plan.png")
    assert "would write over" in cli("solve", "plan.png", "--out", "./plan.png").stderr
    assert Path("plan.png").read_bytes() == OFFICE.read_bytes()


SENSORS = ["--piece", "sensor", "--goal", "cover"]
THREE_ROOMS = "oooo#ooo#o"


def test_a_reach_in_metres_is_stored_as_cells():
    corridor = write("map.txt", "o" * 20)
    options = [*SENSORS, "--budget", 1, "--reach", "0.6m"]
    saved = cli("solve", corridor, *options, "--scale", 0.1, "--cell", 2, "--json").stdout
    assert [(each["rules"]["reach"], each["value"]) for each in objects(saved)] == [(3, 7)]
    assert cli("check", corridor, "-", *options, input=saved).exit_code == 0
    assert "metres need a scale" in cli("solve", corridor, *options).stderr
    assert "needs --piece sensor" in cli("solve", corridor, "--reach", "4m", "--scale", 1).stderr
    assert "such as 8, 6.5m" in cli("solve", corridor, "--reach", "4ft").stderr


def test_the_cells_at_fault_are_named():
    options = [write("map.txt", THREE_ROOMS), "--piece", "sensor", "--goal", "dominate"]
    done = cli("solve", *options, "--demand", 4)
    assert done.stdout == "Case :1\ninfeasible\n"
    assert "too few sites see 4 cells: (0, 5), (0, 6), (0, 7), (0, 9)\n" in done.stderr
    assert objects(cli("solve", *options, "--demand", 2, "--json").stdout)[0]["unmet"] == [[0, 9]]
    assert "too few" not in cli("solve", *options, "--budget", 2).stderr


def test_a_range_of_budgets_gives_a_proved_result_for_each():
    options = [write("map.txt", THREE_ROOMS), *SENSORS, "--budget", "0..3"]
    done = cli("solve", *options, "--out", "curve.csv", "--out", "curve.svg")
    assert done.stdout.split()[8:12] == ["1", "4", "50.0%", "optimal"]
    assert Path("curve.csv").read_text().split()[1:] == [
        "0,optimal,0,0,0.0",
        "1,optimal,4,4,0.5",
        "2,optimal,7,7,0.875",
        "3,optimal,8,8,1.0",
    ]
    assert "87.5%" in Path("curve.svg").read_text()
    checked = cli("check", "map.txt", "-", input=cli("solve", *options, "--json").stdout)
    assert checked.stdout.count("is proved optimal") == 4


def test_each_budget_starts_from_the_one_before():
    def lazy(problem):
        return placebots.Answer([(0, 0)] if problem.rules.budget == 1 else [])

    rules = placebots.Rules(goal="cover", budget=1, weights=[[1, 2, 0, 7]], demand=[[1, 1, 0, 0]])
    with pytest.warns(placebots.InputWarning, match="kept only if that is better"):
        results = list(placebots.sweep(board("oo#o"), [2, 1], lazy, rules=rules))
    assert [(each.placement, each.share) for each in results] == [(((0, 0),), 1)] * 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["solve", "--budget", "1..3"], "need the goal cover"),
        (["solve", *SENSORS, "--budget", "3..1"], "a rising range"),
        (["solve", *SENSORS, "--budget", "1..999999999"], "1 to 10,000 budgets"),
        (["solve", *SENSORS, "--budget", "1..3", "--checkpoint", "kept"], "is for one budget"),
        (["count", *SENSORS, "--budget", "1..3"], "for solve, 1..10"),
    ],
)
def test_a_range_of_budgets_that_is_refused(words, message):
    done = cli(*words, write("map.txt", THREE_ROOMS))
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr
