import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import placebots
from support import DATA, cli, objects, program, write

WRONG = DATA / "schema-1" / "study-with-faults"


def rewrite(runs):
    write("out/runs.jsonl", "".join(json.dumps(run) + "\n" for run in runs))


def edit_proof(run, change):
    path = Path(f"out/proofs/{run['key']}.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))


@pytest.fixture
def faulty():
    """A study of the second release, with a run for each way to end. They go by their method."""
    shutil.copytree(WRONG, "out")
    return {run["method"]: run for run in objects((WRONG / "runs.jsonl").read_text())}


def test_released_studies_are_confirmed_with_no_solver(released):
    ran = cli("check", "out")
    assert (ran.exit_code, ran.stdout.startswith("8 runs are confirmed, 8 of")) == (0, True)
    script = (
        "import placebots, sys; print(placebots.check_study(sys.argv[1]));"
        "print({'pulp', 'ortools', 'highspy'} & set(sys.modules))"
    )
    said = subprocess.check_output([sys.executable, "-c", script, WRONG], text=True)
    assert said == "CheckedStudy(confirmed=6, proved=1, superseded=0, faults=())\nset()\n"


@pytest.mark.parametrize(
    ("method", "line", "proof", "kind", "why"),
    [
        ("matching", {"value": 3}, {}, "differs", "the value 3, but its proof shows 2"),
        ("matching", {"rules": {"piece": "king"}}, {}, "differs", "the rules"),
        ("matching", {"rows": 9}, {}, "differs", "the rows 9"),
        ("matching", {"seconds": {"build": 0, "solve": 0}}, {}, "differs", "the seconds"),
        ("matching", {"time_limit": 1}, {}, "differs", "not those of its key"),
        ("matching", {"status": "error"}, {"status": "error"}, "differs", "shows 'optimal'"),
        ("matching", {"value": 3}, {"value": 3}, "damaged", "states the value 3"),
        ("matching", {}, {"certificate": None}, "damaged", "states the bound 2"),
        ("matching", {}, {"placements": []}, "damaged", "it is a count"),
        ("matching", {}, {"unmet": [[0, 0]]}, "damaged", "unmet cells are not"),
        ("matching", {}, {"positions": [[9, 9]]}, "damaged", "positions are not"),
        ("matching", {}, {"better_assignment": {"y": 1}}, "damaged", "but no placement"),
        ("matching", {}, {"schema": None}, "damaged", "cannot be read"),
        ("modest.py", {"status": "optimal"}, {}, "differs", "shows 'feasible'"),
        ("modest.py", {"status": "invalid"}, {"status": "invalid"}, "differs", "'feasible'"),
        ("modest.py", {"better_value": 3}, {}, "differs", "the better_value 3"),
        ("lazy.py", {"status": "feasible"}, {}, "differs", "shows 'invalid'"),
        ("lazy.py", {}, {"better": [[0, 0], [0, 1]]}, "damaged", "hit each other"),
        ("clash.py", {}, {"placement": [[0, 0]]}, "damaged", "calls illegal is legal"),
        ("crash.py", {"value": 2}, {}, "differs", "the value 2"),
    ],
)
def test_an_edited_run_is_named(faulty, method, line, proof, kind, why):
    edit_proof(faulty[method], proof)
    faulty[method] |= line
    rewrite(faulty.values())
    checked = placebots.check_study("out")
    (fault,) = checked.faults
    assert (bool(checked), fault.kind, fault.key) == (False, kind, faulty[method]["key"])
    assert why in fault.reason and method in fault.run


def test_every_lost_or_damaged_file_is_named(released):
    rewrite(released[2:])
    with open("out/runs.jsonl", "a") as file:
        file.write('{"schema": 1, "boa')
    os.remove(f"out/proofs/{released[2]['key']}.json")
    write(f"out/proofs/{released[3]['key']}.json", "{")
    write(f"out/boards/{released[4]['board']}.txt", "o")
    ran = cli("check", "out", "--json")
    (checked,) = objects(ran.stdout)
    kinds = [fault["kind"] for fault in checked["faults"]]
    assert (ran.exit_code, kinds) == (1, ["damaged", *["missing"] * 3, *["damaged"] * 5])
    assert [fault["key"] for fault in checked["faults"]] == [None, *(r["key"] for r in released)]
    shutil.rmtree("out/boards")
    assert cli("check", "out").stdout.count("there is no boards/") == 6


def test_a_run_that_was_dropped_from_the_study_is_counted(released):
    manifest = json.loads(Path("out/study.json").read_text())
    write("out/study.json", json.dumps(manifest | {"runs": manifest["runs"][1:]}))
    assert "Not in the study or its report: 1 run" in cli("check", "out").stdout


def test_a_check_that_runs_out_of_time_is_no_pass():
    study = 'methods = ["maxflow"]\nrules = {per_block = 2}\ngenerate = {family="open", sizes=[3]}'
    placebots.bench(write("study.toml", study), "out")
    assert placebots.check_study("out")
    ran = cli("check", "out", "--time-limit", 1e-9)
    assert (ran.exit_code, ran.stdout.startswith("undecided")) == (3, True)


def test_the_command_refuses_what_it_would_ignore(released):
    for words in (["out", "--piece", "queen"], ["out", "--case", 1], ["."], ["out/study.json"]):
        assert cli("check", *words).exit_code == 2


def test_the_versions_tell_two_builds_of_cbc_apart(monkeypatch):
    from placebots.run.methods import resolve
    from placebots.study import environment

    monkeypatch.setattr(environment, "solvers", dict)
    found = []
    for build in ("one", "other"):
        monkeypatch.setenv("PLACEBOTS_CBC", program(build, f"print('Version: 9.8.7', {build!r})"))
        found.append(environment.relevant(environment.versions(), resolve("blocks:cbc")))
    assert [each["cbc"] for each in found] == ["9.8.7"] * 2
    assert found[0]["cbc build"] != found[1]["cbc build"]
    assert {"scipy", "highspy"} <= found[0].keys()
