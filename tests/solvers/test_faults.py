"""A CBC that hangs, crashes, is missing or lies."""

import os
import signal
from functools import cache
from pathlib import Path

import pulp
import pytest

from placebots.model.settings import Settings
from placebots.solvers import SolverError, cbc
from support import SAMPLE, cli, eventually, gone, objects, pid_in, program, spawn

ANSWER = """import re, sys
names = sorted(set(re.findall(r"X\\d+", open(sys.argv[1]).read())))
lines = [f"{{n}} {{name}} {value} 0" for n, name in enumerate(names)]
open(sys.argv[-1], "w").write("\\n".join([{head!r}, *lines]))
"""
HANG = """import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if os.fork() == 0:
    os.setsid()
    open({pid!r}, "w").write(str(os.getpid()))
time.sleep(600)
"""
OPTIMAL = "Optimal - objective value -3"


@pytest.mark.parametrize(
    ("source", "status", "why", "code"),
    [
        (None, "error", "CBC is missing", 3),
        ("import os; os.abort()", "error", "killed by SIGABRT", 3),
        ("print('bad day'); raise SystemExit(7)", "error", "status 7; it said 'bad day'", 3),
        ("", "error", "wrote no solution", 3),
        (ANSWER.format(head="Hello", value=0), "error", "no usable solution", 3),
        (ANSWER.format(head=OPTIMAL, value=1), "invalid", "hit each other", 1),
        (ANSWER.format(head=OPTIMAL, value=0), "invalid", "0 is not optimal", 1),
        (ANSWER.format(head=OPTIMAL, value=0.5), "invalid", "holds 0.5 robots", 1),
        (ANSWER.format(head=OPTIMAL, value="nan"), "invalid", "holds nan robots", 1),
        (ANSWER.format(head="Infeasible", value=0), "invalid", "no placement exists", 1),
        (ANSWER.format(head="Stopped on time", value=0), "feasible", "a better placement", 3),
        (
            ANSWER.format(head="Stopped on time (no integer solution)", value=0.5),
            "unknown",
            "no placement",
            3,
        ),
    ],
    ids=range(12),
)
def test_the_fault_is_named_and_the_others_report(monkeypatch, source, status, why, code):
    monkeypatch.setenv("PLACEBOTS_CBC", "nowhere" if source is None else program("cbc", source))
    ran = cli("verify", SAMPLE, "--json")
    assert ran.exit_code == code
    for case, value in zip(objects(ran.stdout), (3, 5), strict=True):
        assert (case["agree"], case["value"]) == (False, value)
        assert [r["status"] for r in case["results"]] == [status, "optimal", "optimal"]
        assert why in case["results"][0]["reason"]
    said = "ended in error" if status == "error" else f"is {status}"
    assert f"case 2: blocks:cbc {said}" in cli("verify", SAMPLE).stdout
    assert (
        cli("solve", SAMPLE, "-m", "blocks:cbc").stdout == "Case :1\nunproved\nCase :2\nunproved\n"
    )


@pytest.mark.parametrize("stop", [None, signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=str)
def test_nothing_remains_of_a_hanging_cbc(tmp_path, stop):
    (scratch := tmp_path / "a folder with spaces").mkdir()
    stand_in = program("cbc", HANG.format(pid=str(tmp_path / "pid")))
    Path("map").write_text("oo")
    limit = [] if stop else ["--time-limit", 2]
    environment = os.environ | {"PLACEBOTS_CBC": stand_in, "TMPDIR": str(scratch)}
    process = spawn("verify", "map", "--json", *limit, env=environment)
    pid = pid_in("pid")
    assert list(scratch.iterdir())
    if stop:
        process.send_signal(stop)
    output, errors = process.communicate(timeout=60)
    assert "Traceback" not in errors
    assert process.returncode == {None: 3, signal.SIGKILL: -9}.get(stop, 128 + (stop or 0))
    assert eventually(lambda: gone(pid) and not list(scratch.iterdir()))
    if not stop:
        assert [r["status"] for r in objects(output)[0]["results"]] == [
            "unknown",
            "optimal",
            "optimal",
        ]


@pytest.mark.parametrize("bundled", [b"\xcf\xfa\xed\xfe for another CPU", b"#!/bin/sh\nexit 127"])
def test_where_the_bundled_cbc_cannot_run(monkeypatch, capsys, bundled):
    real = pulp.apis.coin_api.pulp_cbc_path
    Path(program("foreign", "")).write_bytes(bundled)
    monkeypatch.setattr(pulp.apis.coin_api, "pulp_cbc_path", os.path.abspath("foreign"))
    monkeypatch.setattr(cbc, "_usual_program", cache(cbc._usual_program.__wrapped__))
    monkeypatch.setenv("PATH", os.getcwd())
    lp = pulp.LpProblem("least")
    lp += (x := lp.add_variable("x", 0, 9, "Integer"))
    lp += 2 * x >= 5
    with pytest.raises(SolverError, match=r"no cbc on PATH.*brew install cbc"):
        cbc.run("cbc", lp, Settings())
    os.symlink(real, "cbc")
    cbc._usual_program.cache_clear()
    assert cbc.run("cbc", lp, Settings()).values == {"x": 3}
    assert f"so {os.path.abspath('cbc')} is used" in capsys.readouterr().err
