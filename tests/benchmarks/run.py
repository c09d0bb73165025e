"""The tables of the manual, one for each section: python tests/benchmarks/run.py [SECTION]..."""

import sys
import time

from chessboards import chessboards
from commands import commands, two_threads
from findings import findings
from plain import plain
from proofs import queens
from real_maps import puzzles, real_maps
from sensors import sensors

from placebots.study.environment import machine

SECTIONS = {
    section.__name__: section
    for section in (
        *(plain, queens, real_maps, sensors, puzzles),
        *(commands, two_threads, chessboards, findings),
    )
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"unknown section {min(unknown)}; choose from {', '.join(SECTIONS)}")
    print(*(f"{name}: {value}" for name, value in machine().items()), sep="; ")
    for name in sys.argv[1:] or SECTIONS:
        print(f"\n## {name}", flush=True)
        began = time.perf_counter()
        SECTIONS[name]()
        print(f"{name} took {time.perf_counter() - began:.0f} s", file=sys.stderr)
