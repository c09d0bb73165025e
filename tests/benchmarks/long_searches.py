"""Long searches on two cores, in slices, on Dask, and replayed on many: sections of run.py."""

import heapq
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from functools import cache
from itertools import count
from pathlib import Path
from statistics import geometric_mean
from unittest.mock import patch

from tables import heading, row, shown

import placebots
from placebots import Problem
from placebots.prover import helpers, load_search, prove
from placebots.prover.request import Request
from placebots.search.crew import Crew

LIMIT = 600
BOARDS = {}


def problem_of(name):
    generated, rules = BOARDS[name]
    return placebots.generate(**generated)[0], rules


def timed(name, **options):
    """The whole call, with starting its processes and checking its proof."""
    board, rules = problem_of(name)
    began = time.perf_counter()
    result = placebots.solve(board, rules=rules, **{"time_limit": LIMIT} | options)
    return time.perf_counter() - began, result


@cache
def alone(name):
    seconds, result = timed(name)
    assert result.proved, result
    return seconds, result.value


def two_threads():
    heading("search", "1 thread", "2 threads", "speed-up")
    ratios = []
    for name in BOARDS:
        (one, optimum), (two, result) = alone(name), timed(name, threads=2)
        assert (result.status, result.value) == ("optimal", optimum)
        ratios.append(one / two)
        row(name, shown(one), shown(two), f"{ratios[-1]:.2f}×")
    print(f"\nGeometric mean: {geometric_mean(ratios):.2f}×")


def slices():
    heading("search", "one run", "3 slices", "ratio")
    for name in list(BOARDS)[:3]:
        one, optimum = alone(name)
        total = 0
        with tempfile.TemporaryDirectory() as folder:
            kept = Path(folder, "kept.json")
            for limit in (one / 3, one / 3, LIMIT):
                resume = kept if kept.exists() else None
                seconds, result = timed(name, time_limit=limit, checkpoint=kept, resume=resume)
                total += seconds
        assert (result.status, result.value) == ("optimal", optimum)
        row(name, shown(one), shown(total), f"{total / one:.2f}")


@contextmanager
def cluster(workers):
    """The address of a scheduler on this machine, and the processes of its workers."""
    from distributed import Client

    dask = [Path(sys.executable).with_name("dask")]
    with tempfile.TemporaryDirectory() as folder:
        common = ["--scheduler-file", f"{folder}/file", "--host", "127.0.0.1", "--no-dashboard"]
        common += ["--dashboard-address", "127.0.0.1:0"]
        commands = [
            ["scheduler", "--port", "0"],
            *[["worker", "--nthreads", "1", "--no-nanny"]] * workers,
        ]
        started = [
            subprocess.Popen(dask + each + common, stderr=subprocess.DEVNULL) for each in commands
        ]
        try:
            with Client(scheduler_file=f"{folder}/file", set_as_default=False) as client:
                client.wait_for_workers(workers)
                client.run(load_search)
                yield client.scheduler.address, started[1:]
        finally:
            for process in started:
                process.kill()
                process.wait()


def on_dask():
    heading("search", "2 threads", "2 workers", "ratio", "one killed halfway")
    for name in list(BOARDS)[:3]:
        two, local = timed(name, threads=2)
        with cluster(2) as (address, workers):
            seconds, result = timed(name, scheduler=address)
            killer = threading.Timer(seconds / 2, os.kill, [workers[0].pid, signal.SIGKILL])
            killer.start()
            later, survived = timed(name, scheduler=address)
            killer.join()
        assert {(each.status, each.value) for each in (local, result, survived)} == {
            ("optimal", local.value)
        }
        row(
            name,
            shown(two),
            shown(seconds),
            f"{seconds / two:.2f}",
            f"{shown(later)}, the same optimum",
        )


class Replay(Crew):
    """Runs each task at once, and hands its result over when a worker of its own would have."""

    LATENCY = 0.02  # seconds for a task and its result to travel

    def __init__(self, workers):
        super().__init__(self.submit, lambda: workers, helpers.CLUSTER_SECONDS)
        self.in_tasks = self.waited = 0.0
        self._began = time.process_time()
        self._due = []
        self._order = count()

    @property
    def own(self):
        """The time of the search's own process."""
        return time.process_time() - self._began - self.in_tasks

    def submit(self, task, argument):
        sent = pickle.dumps(argument)
        began = time.process_time()
        result = pickle.dumps(task(pickle.loads(sent)))
        spent = time.process_time() - began
        self.in_tasks += spent
        future = Future()
        due = self.own + self.waited + spent + self.LATENCY
        heapq.heappush(self._due, (due, next(self._order), future, result))
        return future

    def collect(self, seconds=0):
        if seconds and self._due:
            self.waited = max(self.waited, self._due[0][0] - self.own)
        while self._due and self._due[0][0] <= self.own + self.waited:
            *_, future, result = heapq.heappop(self._due)
            future.set_result(pickle.loads(result))
        super().collect()


def many_workers(name=None, sizes=(0, 1, 16, 64, 256)):
    """In processor time, and without the final check, which runs on one core."""
    name = name or next(iter(BOARDS))
    load_search()
    heading(f"{name}: workers", "estimate", "speed-up", "work in all", "nodes")
    for workers in sizes:
        crew = Replay(workers)
        with patch.object(helpers, "crew_for", lambda *_, crew=crew: nullcontext(crew)):
            *_, last = prove(Problem(*problem_of(name)), Request())
        assert last.finished
        seconds = crew.own + crew.waited
        if workers == sizes[0]:
            first = seconds
        work = shown(crew.own + crew.in_tasks)
        row(workers, shown(seconds), f"{first / seconds:.1f}×", work, f"{last.nodes:,}")
