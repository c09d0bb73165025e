"""What the release 9f0800e stored still opens, whole, and gets the same verdict."""

import json
import shutil
from pathlib import Path

import pytest

import oracle
import placebots
from placebots import Rules
from support import DATA, board, cli, objects

STORED = DATA / "schema-1" / "9f0800e"
LINES = objects((STORED / "results.jsonl").read_text())
RESULTS = [line for line in LINES if "placements" not in line["result"]]
COUNTS = [line for line in LINES if "placements" in line["result"]]


@pytest.mark.parametrize("line", RESULTS)
def test_a_result_checks_and_resumes(line):
    on, saved = board(line["map"]), line["result"]
    again = json.loads(json.dumps(placebots.check(on, saved).to_dict()))
    assert all(again[key] == saved[key] for key in saved.keys() - {"seconds"})
    resumed = placebots.solve(on, rules=Rules(**saved["rules"]), resume=saved)
    assert resumed.proved
    assert resumed.value == oracle.optimum(line["map"], **saved["rules"])


@pytest.mark.parametrize("line", COUNTS)
def test_a_count_checks(line):
    saved = line["result"]
    again = placebots.check(board(line["map"]), saved)
    assert (again.proved, again.count) == (saved["proved"], saved["count"])
    worths = list(oracle.placements(line["map"], **saved["rules"]).values())
    if again.proved:
        assert again.count == worths.count(oracle.optimum(line["map"], **saved["rules"]))


def test_a_study_opens():
    shutil.copytree(STORED / "study", "out")
    stored = objects(Path("out/runs.jsonl").read_text())
    runs = placebots.load_runs("out")
    for field in ("key", "method", "status", "value", "bound"):
        assert runs[field].tolist() == [run[field] for run in stored]
    assert cli("report", "out").exit_code == 0
    assert objects(Path("out/runs.jsonl").read_text()) == stored
