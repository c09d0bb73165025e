"""A long search survives a signal, and goes on from what it kept."""

import json
import os
import signal
from pathlib import Path

import pytest

import placebots
from placebots import InputError, InputWarning, Problem, Rules
from support import SAMPLE, board, cli, eventually, objects, spawn, write

QUEENS = Rules("queen")
FOUR = [(0, 1), (1, 3), (2, 0), (3, 2)]
OPEN_4 = board(["oooo"] * 4)
HARD = ["--piece", "queen", "--goal", "dominate"]  # on 16×16, far beyond a test's time


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)], ids=str)
def test_a_stopped_job_leaves_a_result_that_checks(stop, code):
    write("map", "\n".join(["o" * 16] * 16))
    process = spawn("solve", "map", *HARD, "--json", "--checkpoint", "kept")
    eventually(Path("kept").exists)
    process.send_signal(stop)
    output, errors = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in errors) == (code, False)
    (kept,) = objects(cli("check", "map", "kept", "--json").stdout)
    assert kept["status"] == "feasible"
    if stop == signal.SIGTERM:
        assert json.loads(output)["placement"] == kept["placement"]


def test_a_job_is_started_again_with_the_same_words():
    words = ["solve", SAMPLE, "--piece", "queen", "--checkpoint", "kept", "--resume", "kept"]
    assert cli(*words, "--case", 2).exit_code == 0
    before = objects(Path("kept").read_text())
    assert [each["status"] for each in before] == ["unknown", "optimal"]
    assert cli("check", SAMPLE, "kept").exit_code == 3
    assert cli(*words, "--case", 1).exit_code == 0
    assert objects(Path("kept").read_text())[1] == before[1]
    assert cli("check", SAMPLE, "kept").exit_code == 0
    again = objects(cli(*words, "--json").stdout)
    assert [each["seconds"]["solve"] for each in again] == [0, 0]
    assert again[1]["certificate"] == before[1]["certificate"]


@pytest.mark.parametrize(
    "text", ["oRoo\noooR\nRooo\nooRo", "\n".join(f"x_{row}_{col} 1" for row, col in FOUR)]
)
def test_a_placement_in_a_file_is_a_start(text):
    result = placebots.solve(OPEN_4, rules=QUEENS, resume=write("start", text))
    assert (result.status, result.placement) == ("optimal", tuple(FOUR))


def test_the_mirror_image_is_a_start_too():
    """So the test above does not pass by the search's own choice."""
    mirrored = [(row, 3 - col) for row, col in FOUR]
    assert placebots.solve(OPEN_4, rules=QUEENS, resume=mirrored).placement == tuple(mirrored)


def test_a_better_placement_that_a_result_holds_is_taken():
    beaten = placebots.solve(OPEN_4, lambda _: placebots.Answer([(0, 0)]), rules=QUEENS)
    with pytest.warns(InputWarning, match="starts from nothing"):
        result = placebots.solve(
            OPEN_4, lambda _: placebots.Answer([]), rules=QUEENS, resume=[(0, 0)]
        )
    assert result.value == 1
    assert placebots.solve(OPEN_4, rules=QUEENS, resume=beaten).placement == beaten.better


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"board": "0" * 64}, "no checkpoint of these maps"),
        ({"rules": {"piece": "king"}}, "is for piece king, not piece queen"),
        ({"bound": 3}, "states the bound 3"),
        ({"placement": [[0, 0], [0, 1]]}, "hit each other"),
        ({"schema": 3}, "reads schema 1 to 2"),
    ],
)
def test_what_is_refused_stays_as_it_was(change, message):
    text = json.dumps(placebots.solve(OPEN_4, rules=QUEENS).to_dict() | change)
    with pytest.raises(InputError, match=message):
        placebots.solve(OPEN_4, rules=QUEENS, resume=write("kept", text), checkpoint="kept")
    assert Path("kept").read_text() == text


@pytest.mark.parametrize(
    ("option", "name", "message"),
    [
        ("--checkpoint", "map", "no checkpoint"),
        ("--checkpoint", "missing/kept", "No such file"),
        ("--checkpoint", ".", "ordinary file"),
        ("--resume", "missing", "No such file"),
    ],
)
def test_a_wrong_file_is_refused_at_once(option, name, message):
    ran = cli("solve", write("map", "oo"), option, name)
    assert (ran.exit_code, ran.stdout, Path("map").read_text()) == (2, "", "oo")
    assert message in ran.stderr


def test_a_full_disk_leaves_the_last_checkpoint(monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    last = json.dumps(
        placebots.solve(OPEN_4, lambda _: placebots.Answer([]), rules=QUEENS).to_dict()
    )
    write("kept", last)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.warns(InputWarning, match="stays as it was"):
        assert placebots.solve(OPEN_4, rules=QUEENS, checkpoint="kept").proved
    assert (os.listdir(), Path("kept").read_text()) == (["kept"], last)


def test_each_problem_keeps_its_own_options_where_the_call_gives_none():
    def place(problem):
        return placebots.Answer(
            [], bound=problem.time_limit, nodes=100 * problem.seed + problem.threads
        )

    problems = [Problem(board("#"), Rules(), time_limit=7, seed=3, threads=2)]

    def figures(result):
        return result.solver_bound, result.nodes

    assert figures(*placebots.solve_each(problems, place)) == (7, 302)
    assert figures(*next(placebots.compare_each(problems, place))) == (7, 302)
    given = {"time_limit": 10, "seed": 0, "threads": 1}
    assert figures(*next(placebots.compare_each(problems, place, **given))) == (10, 1)
