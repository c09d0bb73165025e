"""Whole commands, with starting Python and checking the proof: sections of run.py."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tables import heading, row, shown

COMMAND = str(Path(sys.executable).with_name("placebots"))
# A small parent reads the peak, since a child's count starts from its parent's size.
PEAK = """import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"""
QUEENS, DOMINATE = "--piece queen", "--goal dominate"
SEARCHES = {
    "most queens, random 24×24": ("random --rows 24 --walls 0.1 --seed 3", QUEENS),
    "queens dominate 14×14": ("open --rows 14", f"{QUEENS} {DOMINATE}"),
    "queens guard a 19×19 torus": ("open --rows 19", f"{QUEENS} --goal guard --wrap"),
    "reach 1 dominates 16×16": ("open --rows 16", f"--reach 1 {DOMINATE}"),
}


def process(maps, words, **environment):
    """The time of a command on generated maps, and the peak bytes of its largest process."""
    name, *options = words.split()
    with tempfile.NamedTemporaryFile(suffix=".txt") as file:
        subprocess.run([COMMAND, "generate", *maps.split()], stdout=file, check=True)
        command = [sys.executable, "-S", "-c", PEAK, COMMAND, name, file.name, *options]
        said = subprocess.check_output(command, env=os.environ | environment)
    return tuple(map(float, said.split()))


def commands():
    def measure(title, maps, words, **environment):
        seconds, peak = process(maps, words, **environment)
        row(title, shown(seconds), f"{peak / 1e6:.0f} MB")

    heading("command", "time", "peak")
    measure("`solve`, 11 maps of 50×50", "random --rows 50 --count 11", "solve")
    measure("`verify`, the same", "random --rows 50 --count 11", "verify")
    measure("`verify`, 1,000 maps of 10×10", "random --rows 10 --count 1000", "verify")
    measure("`solve`, 5000×5000", "random --rows 5000 --walls 0.1 --grass 0.1", "solve")
    measure("`count`, queens dominate 8×8", "open --rows 8", f"count {QUEENS} {DOMINATE}")
    queens = "random --rows 12", f"solve {QUEENS}"
    measure("`solve`, queens on 12×12", *queens)
    for title, option in {"first use": "", "first use, with `--seed`": "--seed 1"}.items():
        with tempfile.TemporaryDirectory() as empty:
            measure(
                f"the same at {title}", queens[0], f"{queens[1]} {option}", NUMBA_CACHE_DIR=empty
            )


def two_threads():
    heading("search", "1 thread", "2 threads", "speed-up")
    for title, (maps, rules) in SEARCHES.items():
        one, two = (process(maps, f"solve {rules} --threads {count}")[0] for count in (1, 2))
        row(title, shown(one), shown(two), f"{one / two:.1f}×")
