"""When a run must stop: its clock, its node limit and its signals.

A search bases its choices on counted work, and only its end on the time. So one seed gives one
sequence of steps, however busy the machine is.
"""

import math
import signal
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from threading import current_thread, main_thread

DEFAULT_SECONDS = 60.0  # of a search that has neither a time limit nor a node limit
DEFAULT_ENDING = (
    f"the default limit of {DEFAULT_SECONDS:g} s ended the search. --time-limit gives it longer, "
    "and with `solve --checkpoint FILE` each run goes on from the last"
)
BYTES_PER_TERM = 20  # so many of a proof's decisions take the memory and time of one term

# A run has one deadline. These are the seconds of grace after it.
LOADING = 0.6  # an outside solver is told to stop, having lost some time to loading
KILL_METHOD, KILL_PROOF = 1.1, 1.4  # the worker is killed
END_CHECK = 1.7  # the verifier gives up
KILL_UNLIMITED = 10.0  # a search that has only the default limit is killed


def now() -> float:
    """The one clock. All processes of a machine share it."""
    return time.monotonic()


@dataclass
class Tally:
    """The statistics of one separator or heuristic."""

    calls: int = 0
    successes: int = 0
    seconds: float = 0.0


@dataclass
class Limits:
    """A run's limits, and how much of them it has used.

    `work` is deterministic time: about the seconds that the steps take on one core of a laptop.
    """

    deadline: float = math.inf  # by `now`
    max_nodes: float = math.inf
    stop_if_improved: bool = False  # stop at a point that beats the warm start
    interrupted: bool = False
    began: float = field(default_factory=now)
    work: float = 0.0
    nodes: int = 0
    tallies: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))

    @staticmethod
    def of(seconds: float | None) -> "Limits":
        """A time limit that starts now."""
        began = now()
        return Limits(began + (seconds or math.inf), began=began)

    @property
    def elapsed(self) -> float:
        return now() - self.began

    @property
    def seconds_left(self) -> float:
        return self.deadline - now()

    @property
    def is_out_of_time(self) -> bool:
        return self.interrupted or self.seconds_left <= 0

    def postpone(self, seconds: float) -> None:
        """Take time that was spent waiting off the clock."""
        self.began += seconds
        self.deadline += seconds

    def for_search(self, max_nodes: float = math.inf) -> "Limits":
        """The limits of a search that starts now. It always has one, of time or of nodes."""
        is_open = self.deadline == max_nodes == math.inf
        deadline = now() + DEFAULT_SECONDS if is_open else self.deadline
        return replace(self, deadline=deadline, max_nodes=max_nodes)

    @contextmanager
    def interrupted_by(self, names: Iterable[str]) -> Iterator[None]:
        """The signals come from the runner, or from a batch system that signals every process."""

        def interrupt(*_: object) -> None:
            self.interrupted = True

        with ExitStack() as stack:
            for name in names if current_thread() is main_thread() else ():
                stop = signal.Signals[name]
                stack.callback(signal.signal, stop, signal.signal(stop, interrupt))
            yield

    def include(self, other: "Limits") -> None:
        """Count a worker's nodes and calls. Its work does not pace anything in this process."""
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
        began = now()
        try:
            yield tally
        finally:
            tally.seconds += now() - began


class Pace:
    """Spaces a recurring job so that it takes at most a given share of the time."""

    def __init__(self, share: float) -> None:
        self._share = share
        self._due = 0.0

    @property
    def is_due(self) -> bool:
        return now() >= self._due

    @contextmanager
    def timed(self) -> Iterator[None]:
        began = now()
        yield
        self._due = began + (now() - began) / self._share
