"""Long searches on two cores, in slices, on Dask, and replayed on many: sections of run.py."""

import heapq
import json
import pickle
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
from placebots import Problem, Rules
from placebots.certify import prove
from placebots.certify.warmup import load_search
from placebots.limits import Limits
from placebots.mip import parallel
from placebots.mip.parallel import Workers
from placebots.mip.parameters import PARALLEL
from placebots.model.settings import Settings

COMMAND = Path(sys.executable).with_name("placebots")
LIMIT = 600
# The side, the seed of a map with a tenth of walls or else None, and the rules.
BOARDS = {
    "queens dominate, open 14×14": (14, None, {"piece": "queen", "goal": "dominate"}),
    "most queens, random 24×24": (24, 3, {"piece": "queen"}),
    "5 queens cover, random 13×13": (13, 1, {"piece": "queen", "goal": "cover", "budget": 5}),
    "4 queens cover, open 10×10": (10, None, {"piece": "queen", "goal": "cover", "budget": 4}),
    "queens dominate, random 15×15": (15, 2, {"piece": "queen", "goal": "dominate"}),
    "queens guard, open 14×14": (14, None, {"piece": "queen", "goal": "guard"}),
    "knights guard, open 14×14": (14, None, {"piece": "knight", "goal": "guard"}),
    "knights dominate, open 16×16": (16, None, {"piece": "knight", "goal": "dominate"}),
}
FEW = list(BOARDS)[:3]


def board_of(name):
    side, seed, _ = BOARDS[name]
    if seed is None:
        return placebots.generate("open", side)[0]
    return placebots.generate("random", side, walls=0.1, seed=seed)[0]


def timed(name, **options):
    """The whole command, with starting its processes and checking its proof; and its optimum."""
    options = BOARDS[name][2] | {"time-limit": LIMIT} | options
    command = [
        COMMAND,
        "solve",
        "-",
        "--json",
        *(f"--{key}={each}" for key, each in options.items()),
    ]
    began = time.perf_counter()
    ran = subprocess.run(command, input=str(board_of(name)), capture_output=True, text=True)
    seconds, result = time.perf_counter() - began, json.loads(ran.stdout)
    return seconds, result["value"] if result["status"] == "optimal" else None


@cache
def on_cores(name, threads):
    seconds, optimum = timed(name, threads=threads)
    assert optimum is not None
    return seconds, optimum


def two_threads():
    heading("search", "1 thread", "2 threads", "speed-up")
    ratios = []
    for name in BOARDS:
        (one, optimum), (two, again) = on_cores(name, 1), on_cores(name, 2)
        assert again == optimum
        ratios.append(one / two)
        row(name, shown(one), shown(two), f"{ratios[-1]:.2f}×")
    print(f"\nGeometric mean: {geometric_mean(ratios):.2f}×")


def slices():
    heading("search", "one run", "3 slices", "ratio")
    for name in FEW:
        one, optimum = on_cores(name, 1)
        with tempfile.TemporaryDirectory() as folder:
            files = dict.fromkeys(["checkpoint", "resume"], f"{folder}/kept.json")
            runs = [timed(name, **files, **{"time-limit": s}) for s in (one / 3, one / 3, LIMIT)]
        assert runs[-1][1] == optimum
        total = sum(seconds for seconds, _ in runs)
        row(name, shown(one), shown(total), f"{total / one:.2f}")


@contextmanager
def cluster(workers):
    """The address of a scheduler on this machine, and the processes of its workers."""
    from distributed import Client

    dask = [COMMAND.with_name("dask")]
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
    for name in FEW:
        two, optimum = on_cores(name, 2)
        with cluster(2) as (address, workers):
            seconds, found = timed(name, scheduler=address)
            killer = threading.Timer(seconds / 2, workers[0].kill)
            killer.start()
            later, survived = timed(name, scheduler=address)
            killer.join()
        assert found == survived == optimum
        row(name, shown(two), shown(seconds), f"{seconds / two:.2f}", shown(later))


class Replay(Workers):
    """Runs each task at once, and hands its result over when a worker of its own would have."""

    LATENCY = 0.02  # seconds for a task and its result to travel

    def __init__(self, workers):
        super().__init__(self.submit, lambda: workers, PARALLEL.cluster_seconds)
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


def many_workers(name=FEW[0], sizes=(0, 16, 64, 256)):
    """In processor time, and without the final check, which runs on one core."""
    load_search()
    heading(f"{name}: workers", "estimate", "speed-up", "work in all", "nodes")
    for workers in sizes:
        replay = Replay(workers)
        with patch.object(parallel, "start_workers", lambda *_, replay=replay: nullcontext(replay)):
            problem, limits = Problem(board_of(name), Rules(**BOARDS[name][2])), Limits()
            *_, last = prove(problem, Settings(threads=2), limits)
        assert last.is_final
        seconds = replay.own + replay.waited
        if workers == sizes[0]:
            first = seconds
        work = shown(replay.own + replay.in_tasks)
        row(workers, shown(seconds), f"{first / seconds:.1f}×", work, f"{limits.nodes:,}")
