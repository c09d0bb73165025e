"""A helper's side: the systems that it has been sent, and local search as a task."""

import os
import pickle
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from placebots.reduction.arrays import Array
from placebots.search.crew import Crew
from placebots.search.effort import Effort, Tally
from placebots.search.incumbent import Incumbent
from placebots.search.lazy import Lazy, Missing
from placebots.search.parameters import Parameters
from placebots.search.separation import Family
from placebots.search.system import Bound, System

if TYPE_CHECKING:
    from placebots.search.sharing import SharedTree

BYTES_PER_SECOND = 2e6  # a task takes so long that sending its system costs little
MOST_SCOUTS = 16  # more would find the same, and not be free when there are leaves to lend


class Kit(NamedTuple):
    """How a helper is to search a system."""

    parameters: Parameters
    families: Mapping[str, Family]
    plant: Callable[..., "SharedTree"]
    missing: Callable[[Effort], Missing] | None = None


@dataclass(frozen=True)
class Shipment:
    """A system and its kit. They go with each task, so that a worker may join at any time."""

    key: bytes
    packed: bytes = field(compare=False, repr=False)

    @classmethod
    def of(cls, system: System, kit: Kit) -> "Shipment":
        return cls(os.urandom(16), pickle.dumps((system, kit)))

    @property
    def least_seconds(self) -> float:
        return len(self.packed) / BYTES_PER_SECOND

    def opened(self, point: Array | None, seconds: float) -> tuple[Incumbent, Kit, Effort]:
        """The local searches go on from task to task, and the effort counts this task alone."""
        incumbent, kit, effort = _unpacked(self, threading.get_ident())
        effort.work, effort.nodes, effort.tallies = 0.0, 0, defaultdict(Tally)
        effort.deadline = time.monotonic() + seconds
        if point is not None:
            incumbent.offer(point[: incumbent.system.cells])
        return incumbent, kit, effort


@lru_cache(16)
def _unpacked(shipment: Shipment, thread: int) -> tuple[Incumbent, Kit, Effort]:
    system, kit = pickle.loads(shipment.packed)
    effort, lazy = Effort(), None
    if kit.missing is not None:
        lazy = Lazy(system, kit.missing(effort))
        kit = kit._replace(families={lazy.missing.name: lazy.family, **kit.families})
    seed = int.from_bytes(os.urandom(4))
    return Incumbent(system, kit.parameters, effort, seed, lazy), kit, effort


class Scouts:
    """Sends helpers that have nothing else to do on local searches of their own."""

    def __init__(self, crew: Crew, incumbent: Incumbent, effort: Effort, kit: Kit) -> None:
        self._crew = crew
        self._incumbent = incumbent
        self._effort = effort
        self._shipment = Shipment.of(incumbent.system, kit)
        self._out = 0

    def send(self, enough: Bound) -> None:
        seconds = max(self._crew.seconds / 2, self._shipment.least_seconds)
        seconds = min(seconds, self._effort.seconds_left / 4)
        for _ in range(min(self._crew.idle, MOST_SCOUTS - self._out)):
            self._out += 1
            task = self._shipment, self._incumbent.point, seconds, enough
            self._crew.start(_scout, task, self._receive)

    def _receive(self, report: tuple[Array | None, Effort] | None) -> None:
        self._out -= 1
        if report is not None:
            point, effort = report
            self._effort.include(effort)
            if point is not None:
                self._incumbent.offer(point[: self._incumbent.system.cells])


def _scout(task: tuple[Shipment, Array | None, float, Bound]) -> tuple[Array | None, Effort]:
    shipment, point, seconds, enough = task
    incumbent, _, effort = shipment.opened(point, seconds)
    incumbent.improve(seconds, enough)
    return incumbent.point, effort
