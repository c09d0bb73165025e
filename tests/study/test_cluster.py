"""A real scheduler and two workers, on loopback."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import cli, eventually, objects, pid_in, write

pytest.importorskip("distributed")

# The first run to start hangs, and tells whose it is.
METHOD = """import os, time
def place(problem):
    try:
        with open({flag!r}, "x") as file:
            file.write(os.environ["WORKER"])
    except FileExistsError:
        return problem.cells
    time.sleep(600)
"""
STUDY = """methods = ["mine.py", "blocks:cbc"]
time_limit = 200
rules = {reach = 1}
generate = {family = "checkerboard", sizes = [1, 2, 3, 4]}
"""


@pytest.fixture
def dask(tmp_path):
    started = []

    def start(*words, **environment):
        (folder := tmp_path / f"elsewhere-{len(started)}").mkdir()
        command = [Path(sys.executable).with_name("dask"), *words, "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        environment |= os.environ | {"TMPDIR": str(folder)}
        started.append(
            subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True)
        )
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_a_lost_worker_loses_no_run(tmp_path, dask, undrawn):
    found = tmp_path / "scheduler.json"
    dask("scheduler", "--port", "0", "--scheduler-file", found)
    address = json.loads(eventually(lambda: found.exists() and found.read_text()))["address"]
    worker = "worker", address, "--nthreads", "1", "--no-nanny"
    workers = [dask(*worker, WORKER=str(n)) for n in range(2)]
    write("mine.py", "from parts.first import place")
    write("parts/first.py", "from .second import place")
    write("parts/second.py", METHOD.format(flag=str(tmp_path / "flag")))

    def kill_the_hanging_worker():
        victim = workers[pid_in("flag")]
        os.remove("mine.py")  # the text of all three travels with the runs
        shutil.rmtree("parts")
        os.killpg(victim.pid, signal.SIGKILL)
        return victim.wait()

    with ThreadPoolExecutor() as pool:
        killing = pool.submit(kill_the_hanging_worker)
        ran = cli("bench", write("study.toml", STUDY), "--out", "out", "--scheduler", address)
    assert (killing.result(), ran.exit_code) == (-signal.SIGKILL, 0), ran.stderr
    runs = objects(Path("out/runs.jsonl").read_text())
    assert address not in Path("out/study.json").read_text() + Path("out/report.html").read_text()
    assert sorted((run["value"], run["status"]) for run in runs) == [
        (value, "optimal") for value in (1, 1, 2, 2, 5, 5, 8, 8)
    ]
