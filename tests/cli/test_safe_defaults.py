"""No default loses work or says a false word."""

import json
import os
import signal
from pathlib import Path

import psutil
import pytest
from PIL import Image

import placebots
from placebots import InputError, Problem, Rules
from support import SAMPLE, board, cli, eventually, objects, spawn, write

DOMINATE = ["--piece", "queen", "--goal", "dominate"]
ROS = "image: a.png\nnegate: 0\nresolution: 0.5\norigin: [0, 0, 0]\n"
ROS += "free_thresh: 0.2\noccupied_thresh: 0.65\n"


def open_board(side):
    return write("map", "\n".join(["o" * side] * side))


def files():
    return {name: Path(name).read_bytes() for name in os.listdir() if os.path.isfile(name)}


@pytest.mark.parametrize(
    "words",
    [
        "explain a.png --out a.png",
        "relax a.png --out ./a.png",
        "solve a.yaml --out a.png",
        "solve a.png --out soft.png",
        "solve a.png --out hard.png",
        "solve map --goal dominate --demand a.png --out a.png",
        "solve map --weights w.csv --out w.csv",
        "solve map --resume at.csv --out at.csv",
        "audit blocks --on a.png --out a.png",
        "export map --weights w.csv --out w.lp",
        "export map --formulation mine.py --out mine.lp",
        "export map --formulation mine.py --out shared.lp",
        "stress --out mine.py -- python mine.py",
    ],
)
def test_no_output_replaces_an_input(words):
    Image.new("L", (2, 2), 255).save("a.png")
    open_board(2), write("a.yaml", ROS), write("w.csv", "1,2\n3,4"), write("at.csv", "row,col\n0,0")
    write("mine.py", "import shared\ndef formulate(lp, x, problem): pass"), write("shared.py", "")
    os.link("a.png", "hard.png")
    links = {"soft.png": "a.png", "w.lp": "w.csv", "mine.lp": "mine.py", "shared.lp": "shared.py"}
    for link, target in links.items():
        os.symlink(target, link)
    before = files()
    ran = cli(*words.split())
    assert (ran.exit_code, ran.stdout, files()) == (2, "", before)
    assert "would write over a file that is read" in ran.stderr


def test_nor_does_one_in_python_unless_it_was_our_own():
    Image.new("L", (2, 2), 255).save("a.png")
    result = placebots.solve(*placebots.read("a.png"))
    with pytest.raises(InputError, match="would write over"):
        result.save_picture("a.png")
    result.save_positions("at.csv")
    placebots.read_answers("at.csv", [result.board])
    result.save_positions("at.csv")
    assert Image.open("a.png").size == (2, 2)


@pytest.mark.parametrize("command", ["solve", "explain", "relax"])
@pytest.mark.parametrize("out", ["missing/p.png", "folder.png"])
def test_every_output_is_tried_before_the_work(command, out):
    os.mkdir("folder.png")
    ran = cli(command, open_board(2), "--out", out)
    assert (ran.exit_code, ran.stdout, out in ran.stderr) == (2, "", True)
    assert list(files()) == ["map"]


def test_a_run_with_no_placement_leaves_the_list_alone():
    ran = cli("solve", open_board(2), *DOMINATE, "--budget", 0, "--out", write("at.csv", "good"))
    assert (ran.exit_code, Path("at.csv").read_text()) == (0, "good")
    result = placebots.solve(board("o"), rules=Rules(goal="guard", budget=0))
    with pytest.raises(InputError, match="no legal placement"):
        result.save_positions("at.csv")


def test_a_checkpoint_never_gets_worse():
    words = ["solve", open_board(6), *DOMINATE, "--checkpoint", write("kept", "")]
    assert cli(*words).stdout.split()[-1] == "3"  # OEIS A075458
    worse = write("worse", "RRRRRR\n" + "oooooo\n" * 5)
    assert cli(*words, "--param", "nodes=1", "--profile", "bare", "--resume", worse).exit_code == 0
    assert "3 is proved optimal" in cli("check", "map", "kept").stdout
    assert sorted(os.listdir()) == ["kept", "map", "worse"]


@pytest.mark.parametrize(
    "made_by",
    [
        "solve other --json",
        "solve map --piece king --json",
        "count map --json",
        "explain map --json",
        "verify map -m matching --json",
        "compare map -m matching --json",
        "solve map --show",
    ],
)
def test_any_other_file_is_no_checkpoint(made_by):
    open_board(2), write("other", "ooo")
    write("kept", cli(*made_by.split()).stdout), write("start", "Ro\noo")
    before = files()
    for more in [], ["--resume", "start"]:
        ran = cli("solve", "map", "--checkpoint", "kept", *more)
        assert (ran.exit_code, files()) == (2, before)


def test_a_second_run_on_one_checkpoint_is_refused_until_the_first_ends():
    problems = [Problem(each, Rules()) for each in placebots.read(SAMPLE)]
    first = placebots.solve_each(problems, checkpoint="kept", case=1)
    ran = cli("solve", SAMPLE, "--checkpoint", "kept", "--case", 2)
    assert (ran.exit_code, "another run's" in ran.stderr) == (2, True)
    next(first)
    assert cli("solve", SAMPLE, "--checkpoint", "kept", "--case", 2).exit_code == 0
    assert [each["value"] for each in objects(Path("kept").read_text())] == [3, 5]


@pytest.mark.parametrize("stop", [signal.SIGUSR1, signal.SIGUSR2, signal.SIGKILL], ids=str)
def test_however_a_search_ends_its_best_result_is_printed(stop):
    process = spawn("solve", open_board(22), *DOMINATE, "--json", "--checkpoint", "kept")
    eventually(Path("kept").exists)
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    for each in family[-1:] if stop == signal.SIGKILL else family:  # as SLURM signals them all
        each.send_signal(stop)
    output, errors = process.communicate(timeout=60)
    assert process.returncode == (3 if stop == signal.SIGKILL else 128 + stop), errors
    assert ("killed by SIGKILL" in errors) == (stop == signal.SIGKILL)
    for saved in write("printed", output), "kept":
        assert objects(cli("check", "map", saved, "--json").stdout)[0]["status"] == "feasible"


def test_code_that_exits_leaves_the_first_placement():
    write("exits.py", "import os\ndef formulate(lp, x, problem):\n    os._exit(0)")
    result = placebots.solve(board(["o" * 9] * 9), "exits.py:branch-and-cut", rules=Rules("queen"))
    assert result.status in ("feasible", "optimal") and result.value > 0
    assert result.proved or "exited with status 0" in result.reason


def test_the_default_limit_says_that_it_ended_the_search(monkeypatch):
    for module in "limits", "run.runner":
        monkeypatch.setattr(f"placebots.{module}.DEFAULT_SECONDS", 1e-3)
    large, rules = board(["o" * 22] * 22), Rules("queen", goal="dominate")
    result = placebots.check(large, [(0, col) for col in range(22)], rules=rules)
    assert result.better is not None and "default limit" not in result.reason
    monkeypatch.setattr("placebots.run.runner.Run._stream", lambda r, f, *a, kill: f(r.problem, *a))
    assert "default limit" in placebots.solve(large, rules=rules).reason
    assert "default limit" not in placebots.solve(large, rules=rules, params={"nodes": 1}).reason
    assert "default limit" in placebots.count(board(["o" * 9] * 9)).reason


@pytest.mark.parametrize(
    "words",
    [
        "--piece queen --piece king",
        "--wrap --no-wrap",
        "-m kuhn --method matching",
        "--piece queen --param nodes=1 --param nodes=2",
    ],
)
def test_an_option_that_is_given_twice_is_refused(words):
    ran = cli("solve", open_board(2), *words.split())
    assert (ran.exit_code, "is given twice" in ran.stderr) == (2, True)


def test_an_option_counts_even_if_it_is_the_default():
    saved = cli("solve", write("map", "1\n1 3\n*o*\n"), "--format", "hdu5093", "--json").stdout
    assert cli("check", "map", write("saved", saved)).exit_code == 0
    assert cli("check", "map", "saved", "--format", "zoj1654").exit_code == 1


def test_the_verdict_says_how_the_map_was_read():
    saved = write("saved", cli("solve", open_board(8), "--cell", 8, "--json").stdout)
    line = "case 1: 1 is proved optimal under plain rules, on the map read with --cell 8\n"
    assert cli("check", "map", saved).stdout == line


@pytest.mark.parametrize(
    ("options", "change", "said"),
    [
        ([], {"better": [[0, 0]]}, "does not beat"),
        ([], {"better": [[0, 1], [1, 0]]}, "does not beat"),
        ([], {"unmet": [[0, 0]]}, "unmet"),
        ([], {"status": "great"}, "not a status"),
        ([], {"status": "unknown"}, "says unknown"),
        ([], {"positions": [[9, 9], [8, 8]]}, "positions"),
        (["--scale", 2], {"reading": {}}, "positions"),
        (["--scale", 2], {"unit": "px"}, "positions"),
        (["--goal", "dominate", "--demand", 4], {"unmet": [[0, 0]]}, "unmet"),
    ],
)
def test_every_stored_field_is_checked(options, change, said):
    saved = json.loads(cli("solve", open_board(2), *options, "--json").stdout)
    assert cli("check", "map", "-", input=json.dumps(saved)).exit_code == 0
    ran = cli("check", "map", "-", input=json.dumps(saved | change))
    assert (ran.exit_code, said in ran.stdout) == (1, True), ran.output


@pytest.mark.parametrize("name", ["format", "symbols", "cell", "threshold", "scale", "main_area"])
@pytest.mark.parametrize("value", [["o", "*", "#"], {"a": 1}])
def test_a_malformed_reading_gets_a_sentence(name, value):
    saved = json.loads(cli("solve", open_board(2), "--json").stdout) | {"reading": {name: value}}
    ran = cli("check", "map", "-", input=json.dumps(saved))
    assert (ran.exit_code, "reading is malformed" in ran.stderr) == (2, True)
