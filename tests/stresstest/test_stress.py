import sys
from itertools import islice
from pathlib import Path

import pytest

import placebots
from placebots import stresstest
from placebots.grids.dialects import DIALECTS
from placebots.stresstest import inputs, shrink
from support import DATA, board, cli, gone, pid_in, program, write


def contestant(fault):
    return [sys.executable, "-SE", DATA / "contestant.py", fault]


def smallest(fault):
    failure = placebots.stress(contestant(fault), budget_seconds=60).failure
    assert failure.kind == "wrong answer"
    assert failure.actual != failure.expected
    return [result.board for result in failure.results]


def test_a_correct_program_passes():
    ran = cli("stress", "--budget-seconds", 100, "--", *contestant("none"))
    assert ran.exit_code == 0
    assert all(stage in ran.stdout for stage in ("small", "edge", "structured", "random"))


def test_greed():
    assert smallest("greedy") == [board("oo/o*")]


def test_grass_as_wall():
    ran = cli("stress", "--out", "failing.txt", "--", *contestant("grass"))
    assert ran.exit_code == 1
    assert Path("failing.txt").read_text() == "1\n1 3\no*o\n"
    assert "it says 2, but the optimum is 1" in ran.stdout
    assert "An optimal placement:\n  R*o" in ran.stdout


def test_state_kept_between_cases():
    assert smallest("state") == [board("o"), board("o")]


@pytest.mark.parametrize(("fault", "least"), [("depth", 100), ("room", 1000)])
def test_faults_that_need_a_large_map(fault, least, monkeypatch):
    monkeypatch.setattr(stresstest, "shrink", lambda *given: islice(shrink(*given), 12))
    (found,) = smallest(fault)
    assert found.cells.count(b"o") > least


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("print('Case 1: 0')", "wrong output format"),
        ("import sys; sys.stdout.buffer.write(b'\\xff\\x1b')", "wrong output format"),
        ("raise ValueError('oops')", "crash"),
        ("import os; os.abort()", "crash"),
        ("while True: print('x' * 9999)", "too much output"),
        ("import time; time.sleep(60)", "time-out"),
    ],
)
def test_kinds_of_failure(source, kind):
    limit = 0.2 if kind == "time-out" else 10
    ran = cli(
        "stress", "--time-limit", limit, "--budget-seconds", 0.2, "--", program("mine", source)
    )
    assert ran.exit_code == 1
    assert ran.stdout.startswith(f"{kind}: ")
    assert "\x1b" not in ran.stdout


def test_no_shell_and_no_process_left():
    source = """import os, sys, time
open("argument", "w").write(sys.argv[1])
if not os.path.exists("pid"):
    if os.fork() == 0:
        os.setsid()
        open("pid", "w").write(str(os.getpid()))
        time.sleep(600)
    time.sleep(0.3)
"""
    assert placebots.stress([program("mine", source), "$(echo *); x"]).failure
    assert Path("argument").read_text() == "$(echo *); x"
    assert gone(pid_in("pid"))


ANY = range(10**9)
STATED_LIMITS = [
    ("zoj1654", 50, 11, ANY),
    ("hdu5093", 50, 11, ANY),
    ("heoi2016", 50, 1, ANY),
    ("ceoi2002", 200, 1, ANY),
    ("firenet", 4, 10, ANY),
    ("uva12668", 100, 10, ANY),
    ("poj2226", 50, 1, ANY),
    ("abc274g", 300, 1, ANY),
    ("poj3041", 500, 1, range(1, 10_001)),
]


@pytest.mark.parametrize(("name", "side", "most_cases", "open_cells"), STATED_LIMITS)
def test_inputs_reach_the_judges_limits_and_keep_to_them(name, side, most_cases, open_cells):
    dialect = DIALECTS[name]
    sides = set()
    for stage, cases in inputs(dialect, seed=1):
        if stage == "random":
            break
        assert len(cases) <= most_cases
        assert all(case.cells.count(b"o") in open_cells for case in cases)
        if side not in sides or max(case.rows for case in cases) < 200:  # one large input will do
            text = placebots.Writer(dialect.name).input(cases)
            assert placebots.read(write("in", text), dialect.name) == cases
        sides |= {max(case.rows, case.cols) for case in cases}
    assert (min(sides), max(sides)) == (1, side)


def test_a_square_format_shrinks_too():
    source = "import sys\nfor word in sys.stdin.read().split():\n    if word.isdigit(): print(word)"
    assert placebots.stress([program("mine", source)], format="uva12668").failure.input == "1\nX\n"


def test_shrinking_keeps_to_the_judges_limits():
    assert placebots.stress(["echo", "-1"], format="poj3041").failure.input == "1 1\n1 1\n"


HOARD = "hoard = b'x' * (150 << 20)\n"


@pytest.mark.parametrize(
    "source",
    [
        HOARD,
        HOARD + "import time; time.sleep(60)",
        "import os, time\nif os.fork() == 0:\n    " + HOARD + "time.sleep(60)",
    ],
    ids=["and ends", "and waits", "in a child"],
)
def test_a_program_that_takes_too_much_memory(source):
    ran = cli(
        "stress", "--memory-limit", 100, "--budget-seconds", 0.1, "--", program("mine", source)
    )
    assert ran.stdout.startswith("too much memory: it passed the limit of 100 MiB")


def test_our_own_memory_is_not_put_down_to_the_program():
    found = placebots.stress(["echo", "-1"], format="abc274g", memory_limit=8, budget_seconds=0.1)
    assert found.failure.kind == "wrong answer"


def test_the_budget_also_ends_the_shrinking():
    assert not placebots.stress(["false"], budget_seconds=1e-6).failure.minimal
