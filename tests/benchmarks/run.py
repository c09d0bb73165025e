"""The tables of the manual, one for each section: python tests/benchmarks/run.py [SECTION]..."""

import sys
import time

from chessboards import chessboards, each_small_board, small_boards
from commands import commands, two_threads
from constraints import constraints
from findings import findings
from graphs import graphs
from plain import plain
from proofs import queens
from real_maps import puzzles, real_maps
from sensors import sensors

from placebots.study.environment import machine

USUAL = [plain, queens, small_boards, real_maps, constraints, graphs, sensors, puzzles]
USUAL += [commands, two_threads, findings]
LONG = [each_small_board, chessboards]  # these run only if they are named
SECTIONS = {section.__name__: section for section in USUAL + LONG}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"unknown section {min(unknown)}; choose from {', '.join(SECTIONS)}")
    print(*(f"{name}: {value}" for name, value in machine().items()), sep="; ")
    for name in sys.argv[1:] or [section.__name__ for section in USUAL]:
        print(f"\n## {name}", flush=True)
        began = time.perf_counter()
        SECTIONS[name]()
        print(f"{name} took {time.perf_counter() - began:.0f} s", file=sys.stderr)
