"""From a plan to what is handed over: positions, saved results and budgets."""

import json
import shutil
from pathlib import Path

import pytest

import placebots
from support import ROOT, cli, objects, write

OFFICE = ROOT / "instances" / "floor-plan.png"
ROOMS = "oooo##oo\noooo##oo\n"  # under --cell 2, an area of two cells and a pocket
READING = ["--cell", 2, "--scale", 0.25, "--main-area"]


def test_the_list_and_json_have_the_same_positions():
    done = cli("solve", write("map.txt", "o#\n#*\n#o"), "--scale", 0.5, "--json", "--out", "at.csv")
    assert Path("at.csv").read_text() == "row,col,x,y\n0,0,0.25,0.25\n2,1,0.75,1.25\n"
    (result,) = objects(done.stdout)
    assert (result["positions"], result["unit"]) == ([[0.25, 0.25], [0.75, 1.25]], "m")


@pytest.mark.parametrize("command", ["solve", "count", "verify"])
def test_a_saved_result_says_how_to_read_its_map(command):
    saved = cli(command, write("map.txt", ROOMS), *READING, "--json").stdout
    done = cli("check", "map.txt", "-", input=saved)
    assert (done.exit_code, done.stdout[:27]) == (0, "case 1: 1 is proved optimal")
    assert "read with --cell 2 --scale 0.25 --main-area, as the result records" in done.stderr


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
