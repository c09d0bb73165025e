"""What each release stored still opens, whole, and gets the same verdict.

The files at the top of `schema-1` are those of the first release, 797b529.
"""

import json
import shutil
from pathlib import Path

import pytest

import oracle
import placebots
from placebots import Rules
from placebots.io.migrations import migrated
from support import DATA, board, cli, objects

RELEASES = [DATA / "schema-1" / name for name in ("", "9f0800e", "e5127ed")]
LINES = [line for each in RELEASES for line in objects((each / "results.jsonl").read_text())]
RESULTS = [line for line in LINES if "placements" not in line["result"]]
COUNTS = [line for line in LINES if "placements" in line["result"]]


@pytest.mark.parametrize("line", RESULTS)
def test_a_result_checks_and_resumes(line):
    on, saved = board(line["map"]), line["result"]
    again = json.loads(json.dumps(placebots.check(on, saved).to_dict()))
    described = {"seconds", "params", "own_rows", "timed_out", "reason"}  # the run, and no proof
    assert all(again[key] == migrated(on, saved)[key] for key in saved.keys() - described)
    resumed = placebots.solve(on, rules=Rules(**again["rules"]), resume=saved)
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


@pytest.mark.parametrize(
    ("plan", "saved", "verdict"),
    [
        ("plan.png", "plan-sensors.json", "7 is proved optimal"),
        ("plan.png", "plan-rooks.json", "9 is proved optimal"),
        ("plan.png", "plan-pixels.json", "4 is proved optimal"),
        ("scan.yaml", "scan-sensors.json", "4 is proved optimal"),
    ],
)
def test_a_checkpoint_of_a_floor_plan_checks(plan, saved, verdict):
    ran = cli("check", RELEASES[2] / plan, RELEASES[2] / saved)
    assert (ran.exit_code, verdict in ran.stdout) == (0, True)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_study_opens(release):
    shutil.copytree(release / "study", "out")
    assert placebots.check_study("out")
    stored = objects(Path("out/runs.jsonl").read_text())
    runs = placebots.load_runs("out")
    for field in ("key", "method", "status", "value", "bound"):
        assert runs[field].tolist() == [run[field] for run in stored]
    assert cli("report", "out").exit_code == 0
    assert objects(Path("out/runs.jsonl").read_text()) == stored
