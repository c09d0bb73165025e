"""`verify` on thousands of small maps, beside a textbook PuLP script: a section of run.py."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("placebots"))
COUNT, ROUNDS = 3000, 3
# It solves once and proves nothing, where `verify` solves three times and proves each answer.
TEXTBOOK = """import sys
import pulp

words = iter(open(sys.argv[1]).read().split())
for case in range(int(next(words))):
    rows, cols = int(next(words)), int(next(words))
    grid = [next(words) for _ in range(rows)]
    lp = pulp.LpProblem("robots", pulp.LpMaximize)
    x = {
        (r, c): lp.add_variable(f"x_{r}_{c}", cat=pulp.LpBinary)
        for r in range(rows) for c in range(cols) if grid[r][c] == "o"
    }
    lp += pulp.lpSum(x.values())
    lines = [[(r, c) for c in range(cols)] for r in range(rows)]
    lines += [[(r, c) for r in range(rows)] for c in range(cols)]
    for line in lines:
        block = []
        for cell in [*line, None]:
            if cell in x:
                block.append(x[cell])
            elif block and (cell is None or grid[cell[0]][cell[1]] == "#"):
                lp += pulp.lpSum(block) <= 1
                block = []
    lp.solve(pulp.COIN_CMD(path=pulp.apis.coin_api.pulp_cbc_path, msg=False))
    print(f"Case :{case + 1}\\n{round(lp.objective.value())}")
"""


def seconds(command, output):
    began = time.perf_counter()
    with open(output, "wb") as file:
        subprocess.run(command, stdout=file, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


def many_maps(count=COUNT, rounds=ROUNDS):
    with tempfile.TemporaryDirectory() as folder:
        maps, answers, table = (str(Path(folder, name)) for name in ("maps", "answers", "table"))
        shares = ["--walls=0.2", "--grass=0.2"]
        seconds([COMMAND, "generate", "random", "--rows=10", f"--count={count}", *shares], maps)
        theirs, ours = [], []
        for _ in range(rounds):  # in turns, so that a slow spell of the machine meets both
            theirs.append(seconds([sys.executable, "-c", TEXTBOOK, maps], answers))
            ours.append(seconds([COMMAND, "verify", maps, "--expect", answers], table))
    print(f"\n| {count:,} maps of 10×10 | `verify` | textbook script | lead |")
    print("| --- | --- | --- | --- |")
    rates = f"{count / min(ours):,.0f} | {count / min(theirs):,.0f}"
    print(f"| cases a second | {rates} | {min(theirs) / min(ours):.1f}× |")
