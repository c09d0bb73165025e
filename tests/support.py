"""What many tests share."""

import json
import math
import os
import random
import re
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import psutil
from hypothesis import strategies as st
from typer.testing import CliRunner

import oracle
from placebots import Board
from placebots.certify import prove
from placebots.limits import Limits
from placebots.model.settings import Settings
from placebots.verifier import NOTHING, best_of, verify
from placebots_cli.main import app

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
SAMPLE = ROOT / "instances" / "zoj1654-sample.txt"
COMMAND = str(Path(sys.executable).with_name("placebots"))
FIRST, SECOND = "o***/*###/oo#o/***o", "#ooo/o#oo/oo#o/***#"


def board(rows):
    """From a list of rows, or rows joined by slashes. A digit is a wall with a clue."""
    rows = rows.split("/") if isinstance(rows, str) else rows
    clues = {(r, c): int(s) for r, row in enumerate(rows) for c, s in enumerate(row) if s.isdigit()}
    return Board(len(rows), len(rows[0]), re.sub(r"\d", "#", "".join(rows)).encode(), clues)


def cli(*words, input=None):
    """The command, run in this process."""
    return CliRunner().invoke(app, list(map(str, words)), input=input, catch_exceptions=False)


def _heed_ctrl_c():
    """Under `nohup pytest &` it is ignored, and children would inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def spawn(*words, command=(COMMAND,), **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    pipes["preexec_fn"] = _heed_ctrl_c
    return subprocess.Popen([*command, *map(str, words)], text=True, **pipes | options)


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
    rng = draw(st.randoms(use_true_random=True))
    return ["".join(rng.choices(symbols, k=width)) for _ in range(height)]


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
        rng = draw(st.randoms(use_true_random=True))
        pool = [-2, -0.5, 0, 0.1, 0.2, 0.3, 1, 1, 2.25, 7]
        rules["weights"] = [rng.choices(pool, k=len(row)) for row in rows]
    return rows, rules


def any_problem(seed, cells=12):
    """A small map and rules of every kind. Its pinned robots, if any, may stand together."""
    rng = random.Random(seed)
    height = rng.randint(1, 4)
    width = rng.randint(2, min(6, cells // height))
    symbols = rng.choice(["o", "oooooo*#", "oooooo*#", "o" * 12 + "*#R", "o" * 14 + "#012"])
    rows = ["".join(rng.choices(symbols, k=width)) for _ in range(height)]
    rules = {"goal": rng.choice(["most", "most", "guard", "dominate", "cover"])}
    if rng.random() < 0.25:
        rules["moves"] = rng.sample(
            [[0, 1], [0, 2], [1, 1], [1, 2], [2, 2], [3, 1]], rng.randint(1, 2)
        )
    else:
        rules["piece"] = rng.choice([*oracle.MOVES, "queen"])
    if rules.get("piece") not in ("king", "knight") and rng.random() < 0.4:
        if rules["goal"] == "most" and rng.random() < 0.4:
            rules["per_block"] = 2
        else:
            rules["reach"] = rng.randint(1, 3)
    rules["wrap"] = rng.random() < 0.3
    if rules["goal"] == "cover" or rng.random() < 0.2:
        rules["budget"] = rng.randint(0, 4)
    if rng.random() < 0.25:
        everywhere = [[r, c] for r in range(height) for c in range(width)]
        rules["regions"] = [
            {"cells": rng.choices(everywhere, k=4), side: rng.randint(0, 2)}
            for side in rng.choices(["min", "max"], k=2)
        ]
    if rng.random() < 0.4:
        pool = [0, 0.1, 0.25, 1, 1, 2, 7] + ([] if rules["goal"] == "cover" else [-2, -0.5])
        pool = [rng.random() for _ in range(9)] if rng.random() < 0.3 else pool
        rules["weights"] = [rng.choices(pool, k=width) for _ in rows]
    bare = [re.sub(r"\d", "#", row.replace("o", "*")) for row in rows]
    on_hits = {name: rule for name, rule in rules.items() if name not in ("budget", "regions")}
    if not oracle.placements(bare, **on_hits):
        rows = [row.replace("R", "o") for row in rows]
    return rows, rules


def any_watching_problem(seed, cells=12):
    """As `any_problem`, with a sensor, a demand or sites on top."""
    rows, rules = any_problem(seed, cells)
    rng = random.Random(-seed)

    def table(*pool):
        return [rng.choices(pool, k=len(row)) for row in rows]

    if is_sensor := rng.random() < 0.5:
        rules = {name: rules[name] for name in rules.keys() - {"moves", "wrap", "per_block"}}
        rules |= {"piece": "sensor", "reach": rng.choice([None, None, 1, 1.5, 2.3])}
        if rules["goal"] in ("most", "guard") and "".join(rows).count("R") > 1:
            rows = [row.replace("R", "o") for row in rows]
    if rules["goal"] != "most" and rng.random() < 0.6:
        highest = 1 if rules["goal"] == "guard" else rng.randint(1, 3)
        rules["demand"] = rng.choice([highest, table(0, 1, highest), table(0, 1, highest)])
    if rng.random() < 0.4 or not (is_sensor or "demand" in rules):
        rules["sites"] = [
            [int(is_site or symbol == "R") for is_site, symbol in zip(sites, row, strict=True)]
            for sites, row in zip(table(0, 1, 1), rows, strict=True)
        ]
    return rows, rules


def any_symmetric_problem(seed):
    """A board of 12 to 16 cells, whose walls, pins and tables a mirror or a half turn keeps."""
    rng = random.Random(seed)
    height, width = rng.choice([(4, 4), (3, 4), (3, 5), (2, 7)])
    down = rng.choice([1, -1])

    def table(*pool):
        cells = [rng.choices(pool, k=width) for _ in range(height)]
        image = [row[::-1] for row in cells[::down]]
        return [list(map(min, *pair)) for pair in zip(cells, image, strict=True)]

    rules = {"goal": rng.choice(["most", "most", "guard", "guard", "dominate", "cover"])}
    rules |= {"piece": rng.choice([*oracle.MOVES, "queen"]), "wrap": rng.random() < 0.5}
    if rules["piece"] in ("rook", "bishop"):
        rules["reach"] = 1
    if rules["goal"] in ("dominate", "cover") or rng.random() < 0.1:
        rules["budget"] = rng.randint(2, 4)
    if rng.random() < 0.2:
        rules["weights"] = table(1, 2, 2, 3)
    if rules["goal"] == "dominate" and rng.random() < 0.3:
        rules["demand"] = table(1, 2, 2)
    symbols = "o" if rng.random() < 0.6 else "o" * 20 + "*#" + "R" * (rules["goal"] == "dominate")
    return ["".join(row) for row in table(*symbols)], rules


def searched(problem, start=NOTHING, watch=lambda claim: None, scheduler=None, **params):
    """The verdict on a search in this process, its last claim, and its limits.

    `params` are those of `--param`, and `bare`.
    """
    profile = "bare" if params.pop("bare", False) else None
    settings = Settings(profile=profile, params=params or {}, scheduler=scheduler)
    limits = Limits(max_nodes=params.get("nodes", math.inf))
    certificate = None
    for claim in prove(problem, settings, limits, start):
        certificate = claim.certificate or certificate
        watch(claim)
    verdict = verify(problem.board, problem.rules, replace(claim, certificate=certificate))
    assert not verdict.failed, verdict.reason
    return best_of(problem.rules, verdict, start), claim, limits
