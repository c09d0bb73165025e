import json
import os
import subprocess
import sys

import pytest
import typer

import placebots
from placebots_cli.main import COMMANDS, app
from support import SAMPLE, cli, objects, spawn, write


def test_solve_prints_exactly_the_judges_output():
    process = spawn("solve", "-", stdin=subprocess.PIPE)
    assert process.communicate(SAMPLE.read_text()) == ("Case :1\n3\nCase :2\n5\n", "")
    assert process.returncode == 0


@pytest.mark.parametrize(
    "words", [["solve", SAMPLE], ["check", SAMPLE, "saved"]], ids=lambda w: w[0]
)
def test_small_work_loads_no_heavy_library(words):
    write("saved", cli("solve", SAMPLE, "--json", "--piece", "queen").stdout)
    process = spawn(*words, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.split("|")[-1].strip() for line in process.communicate()[1].splitlines()}
    assert process.returncode == 0
    assert "placebots.verifier" in loaded
    assert not loaded & {"pulp", "ortools", "numpy", "numba", "pydantic", "rich"}


def test_compiling_needs_no_writable_cache():
    script = """import numba.core.caching as caching, placebots
caching.CacheImpl._locator_classes = []
print(placebots.solve(placebots.generate("open", 500)[0]).value)"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"500\n"


def test_a_closed_pipe_is_no_error():
    process = spawn("generate", "open", "--rows", 1000)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)


def test_a_closed_pipe_hides_no_wrong_answer():
    write("mine.py", "def place(problem):\n    return problem.cells")
    process = spawn("solve", SAMPLE, "--method", "mine.py", stderr=subprocess.STDOUT)
    process.stdout.close()
    assert process.wait() == 1


@pytest.mark.parametrize("name", [command.__name__ for command in COMMANDS])
def test_help_has_an_example(name):
    assert f"placebots {name}" in cli(name, "--help").stdout.partition("Example:")[2]


def test_versions():
    assert cli("--version").stdout == f"placebots {placebots.__version__}\n"
    listed = {row["method"]: row for row in objects(cli("methods", "--json").stdout)}
    assert listed["blocks:cbc"]["version"].startswith("2.")
    assert listed["flow:highs"]["available"]


def test_the_public_names_exist():
    assert all(getattr(placebots, name) for name in placebots.__all__)


@pytest.mark.parametrize(
    ("drawing", "code", "said"),
    [
        ("oR\nR*", 0, "2 is proved optimal"),
        ("RR\no*", 1, "robots at (0, 0) and (0, 1) hit each other"),
        ("Ro\no*", 1, "a better placement has 2\noR\nR*"),
        ("oR\nRR", 1, "stands on the grass"),
        ("oR\nR#", 1, "another map: it differs at (1, 1)"),
        ("oR", 1, "another map"),
        ("Case :1\n2\noR\nR*", 0, "2 is proved optimal"),
        ("Case :1\n99\noR\nR*", 1, "it says 99, but the optimum is 2"),
        ("Case :1\n2\n", 2, "verify FILE --expect"),
        ("", 2, "empty"),
        ('{"schema": 1, "case": ', 2, "broken JSON"),
        ('{"a": 1}', 2, "not a result"),
    ],
)
def test_check_an_answer(drawing, code, said):
    ran = cli("check", write("map", "oo\no*"), write("answer", drawing))
    assert ran.exit_code == code
    assert said in ran.output


@pytest.mark.parametrize("command", ["solve", "verify", "compare"])
def test_check_saved_output(command):
    saved = objects(cli(command, SAMPLE, "--json").stdout)
    write("saved", "\ufeff" + "\r\n".join(json.dumps(each, indent=2) for each in saved))
    assert cli("check", SAMPLE, "saved").exit_code == 0
    assert (
        "is for plain rules, not piece queen"
        in cli("check", SAMPLE, "saved", "--piece", "queen").stdout
    )
    other = cli("check", write("other", SAMPLE.read_text().replace("o***", "oo**")), "saved")
    assert other.exit_code == 1
    assert "belongs to another map" in other.stdout


@pytest.mark.parametrize(
    ("maps", "drawing", "words"),
    [
        ("oo\no*", "Case :1\n5.5\nRo\no*", ["--weights", "weights"]),
        ("2\nX.\nXX", "2\nXR\nXX", ["--format", "uva12668"]),
        ("2 2\n1 1\n1 0", "1 1\n1 R", ["--format", "ceoi2002"]),
    ],
)
def test_numbers_above_a_drawing_are_read_for_what_they_are(maps, drawing, words):
    write("weights", "5.5 2\n2 0")
    assert cli("check", write("map", maps), write("answer", drawing), *words).exit_code == 0


def test_check_misses_no_case():
    write("saved", cli("solve", SAMPLE, "--json").stdout.splitlines()[0])
    assert "no result for case 2" in cli("check", SAMPLE, "saved").stderr


@pytest.mark.parametrize(
    ("expected", "code", "said"),
    [
        ("2\n1 2\n2 1\n", 0, "out matches"),
        ("2\n1 1\n2 2\n", 0, "out matches"),
        ("1\n1 1\n", 1, "case 1: out differs: it says 1, but the optimum is 2"),
        ("2\n1 1\n1 2\n", 1, "hit each other"),
        ("2\n1 1\n", 1, "its placement has 1"),
        ("two\n", 2, "out, line 1: expected the answer"),
    ],
)
def test_an_expected_placement_is_judged_and_not_compared(expected, code, said):
    ran = cli(
        "verify",
        write("in", "2 2\n0 0\n0 0"),
        "--format",
        "ceoi2002",
        "--expect",
        write("out", expected),
    )
    assert ran.exit_code == code
    assert said in ran.output


@pytest.mark.parametrize(
    "words",
    [
        "solve MAP --method simplex",
        "solve MAP --time-limit 0",
        "solve MAP --time-limit nan",
        "solve MAP --format poj1",
        "explain MAP --case 3",
        "explain MAP --out figure.gif",
        "explain MAP --out nowhere/figure.svg",
        "export MAP --out model.txt",
        "export MAP --out m.lp --formulation best",
        "compare MAP --profile fast",
        "compare MAP --csv --json",
        "verify MAP MAP --expect MAP",
        "report .",
        "stress -- ./nonesuch",
    ],
)
def test_bad_usage(words):
    ran = cli(*(SAMPLE if word == "MAP" else word for word in words.split()))
    assert (ran.exit_code, ran.stdout) == (2, "")
    assert "error: " in ran.stderr


def test_every_command_that_takes_maps_takes_a_case():
    for name, command in typer.main.get_command(app).commands.items():
        if {"file", "files"} & {each.name for each in command.params} and name != "bench":
            assert any("--case" in each.opts for each in command.params), name


@pytest.mark.parametrize("command", ["solve", "verify", "compare", "count"])
def test_one_case_of_several(command):
    method = [] if command == "count" else ["-m", "matching"]
    (found,) = objects(cli(command, SAMPLE, "--case", 2, "--json", *method).stdout)
    assert (found["case"], found["value"]) == (2, 5)
    assert "has no case 3" in cli(command, SAMPLE, "--case", 3).stderr


@pytest.mark.parametrize("solved", [[], ["--case", 2]], ids=["all", "alone"])
def test_the_answers_to_one_case_may_hold_the_others_or_not(solved):
    for style in ("--json", "--show"):
        write("answer", cli("solve", SAMPLE, style, *solved).stdout)
        ran = cli("check", SAMPLE, "answer", "--case", 2)
        assert (ran.exit_code, ran.stdout) == (0, "case 2: 5 is proved optimal under plain rules\n")
    output = cli("solve", SAMPLE, *solved).stdout
    for wrong, code in [("3", 0), ("5", 1)]:
        expect = ["--expect", write("answer", output.replace(wrong, "4"))]
        assert cli("verify", SAMPLE, "--case", 2, "-m", "matching", *expect).exit_code == code
