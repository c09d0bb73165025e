"""The fewest sensors on real plans: a section of run.py."""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from outside import outside_file
from PIL import Image
from real_maps import peak_memory
from tables import heading, row, shown

from placebots.process import close_all

sys.path.append(str(Path(__file__).parents[1]))
from rays import building, times_seen

COMMAND = Path(sys.executable).with_name("placebots")
OFFICE = Path(__file__).parents[2] / "instances" / "floor-plan.png"
# Each with its time limit. The two that stay open are full of chairs and table legs.
OUTSIDE = {
    **dict.fromkeys(["Freiburg52_scan.png", "Freiburg79_scan.png", "lab_c_scan.png"], 30),
    **{"lab_ipa.png": 30, "depot.yaml": 30, "map.yaml": 15, "office_a_furnitures.png": 15},
}


def as_an_export(folder):
    """The office on a page of 4000×3000 pixels, with smoothed edges and a margin."""
    walls = Image.open(OFFICE).convert("L").point(lambda grey: 255 * (grey >= 128))
    page = Image.new("L", (4000, 3000), 255)
    page.paste(walls.resize((3600, 2400), Image.Resampling.BILINEAR), (200, 300))
    page.save(path := Path(folder) / "export.png")
    return path


def unseen(path, placement):
    """The share of the building that no ray reaches. A pixel below the grey 215 is a wall."""
    image = path.with_suffix(".pgm") if path.suffix == ".yaml" else path
    walls = np.asarray(Image.open(image).convert("L")) < 215
    assert not any(walls[row, col] for row, col in placement)
    return np.mean(times_seen(walls, placement, 120)[building(walls)] == 0)


def measure(name, path, limit, scale=0.05):
    options = f"--piece sensor --reach 6m --scale {scale} --time-limit {limit} --json".split()
    began, held = time.perf_counter(), psutil.Process().memory_info().rss
    with peak_memory() as peak:
        done = subprocess.run([COMMAND, "solve", path, *options], capture_output=True, text=True)
    seconds, result = time.perf_counter() - began, json.loads(done.stdout)
    row(
        name,
        re.search(r"all (\S+ m²)", done.stderr)[1],
        result["value"] if done.returncode == 0 else f"{result['bound']}..{result['value']}",
        shown(seconds),
        f"{unseen(path, result['placement']):.2%}" if scale == 0.05 else "",
        f"{(peak[0] - held) / 1e6:.0f} MB",
    )


def sensors():
    """`solve PLAN --piece sensor --reach 6m --scale 0.05`, as a whole command on one thread.

    A range is what the time limit leaves open. *Unseen* is the share of the building that a ray
    caster of the tests leaves dark. It has its own idea of the floor: the largest area that a disc
    of 4 pixels' radius sweeps.
    """
    close_all()
    heading("plan", "floor", "sensors", "time", "unseen", "peak")
    measure("the office", OFFICE, 30)
    for name, limit in OUTSIDE.items():
        if path := outside_file(name):
            measure(f"`{path.stem}`", path, limit)
    with tempfile.TemporaryDirectory() as folder:
        measure("the office at 4000×3000", as_an_export(folder), 60, 0.05 / 7.5)
