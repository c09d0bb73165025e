"""What a search has spent, and when it must stop.

A tree's choices rest on counted work, and only its end on the time. So one seed gives one sequence
of steps, however busy the machine is.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class Tally:
    """Of one family of cuts or one heuristic."""

    calls: int = 0
    successes: int = 0
    seconds: float = 0.0


@dataclass
class Limits:
    """`work` is counted in about the seconds that its steps take on one core of a laptop."""

    deadline: float = math.inf  # by time.monotonic
    max_nodes: float = math.inf
    work: float = 0.0
    nodes: int = 0
    tallies: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def is_out_of_time(self) -> bool:
        return self.seconds_left <= 0

    def include(self, other: "Limits") -> None:
        """Count a helper's nodes and calls. Its work is not ours, and paces nothing here."""
        self.nodes += other.nodes
        for name, theirs in other.tallies.items():
            tally = self.tallies[name]
            tally.calls += theirs.calls
            tally.successes += theirs.successes
            tally.seconds += theirs.seconds

    @contextmanager
    def call(self, name: str) -> Iterator[Tally]:
        """Count and time one call. The caller counts its success."""
        tally = self.tallies[name]
        tally.calls += 1
        began = time.perf_counter()
        try:
            yield tally
        finally:
            tally.seconds += time.perf_counter() - began
