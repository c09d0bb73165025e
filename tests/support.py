"""What many tests share."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
from hypothesis import strategies as st
from typer.testing import CliRunner

from placebots import Board
from placebots_cli.main import app

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
SAMPLE = ROOT / "instances" / "zoj1654-sample.txt"
COMMAND = str(Path(sys.executable).with_name("placebots"))
FIRST, SECOND = "o***/*###/oo#o/***o", "#ooo/o#oo/oo#o/***#"


def board(rows):
    """From a list of rows, or rows joined by slashes."""
    rows = rows.split("/") if isinstance(rows, str) else rows
    return Board(len(rows), len(rows[0]), "".join(rows).encode())


def cli(*words, input=None):
    """The command, run in this process."""
    return CliRunner().invoke(app, list(map(str, words)), input=input, catch_exceptions=False)


def spawn(*words, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([COMMAND, *map(str, words)], text=True, **pipes | options)


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())
    return name


def program(name, source):
    """An executable Python script."""
    os.chmod(write(name, f"#!{sys.executable} -SE\n{source}"), 0o755)
    return os.path.abspath(name)


def eventually(condition):
    for _ in range(3000):
        if found := condition():
            return found
        time.sleep(0.02)
    raise AssertionError("it never happened")


def pid_in(name):
    return int(eventually(lambda: Path(name).exists() and Path(name).read_text()))


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@st.composite
def maps(draw, most, symbols="oooo*#"):
    height, width = draw(st.integers(1, most)), draw(st.integers(1, most))
    random = draw(st.randoms(use_true_random=True))
    return ["".join(random.choices(symbols, k=width)) for _ in range(height)]


@st.composite
def variants(draw, flow=False):
    """A small map, perhaps with pins, and any rules that may be combined."""
    rows = draw(maps(4, draw(st.sampled_from(["ooo*#", "oooooo**##R"]))))
    rules = {"piece": draw(st.sampled_from(["rook", "bishop"] + ["queen"] * (not flow)))}
    if flow or draw(st.integers(0, 2)) == 0:
        rules["per_block"] = draw(st.integers(1, 3))
    else:
        rules["reach"] = draw(st.sampled_from([None, 1, 2]))
        rules["goal"] = draw(st.sampled_from(["most", "guard"]))
    if draw(st.booleans()):
        random = draw(st.randoms(use_true_random=True))
        pool = [-2, -0.5, 0, 0.1, 0.2, 0.3, 1, 1, 2.25, 7]
        rules["weights"] = [random.choices(pool, k=len(row)) for row in rows]
    return rows, rules
