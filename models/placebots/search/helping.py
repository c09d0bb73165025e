"""A helper's side: the systems that it has been sent, and local search as a task."""

import os
import pickle
import threading
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import lru_cache

from placebots.reduction.arrays import Array
from placebots.search.crew import Crew
from placebots.search.effort import Effort, Tally
from placebots.search.incumbent import Incumbent
from placebots.search.parameters import Parameters
from placebots.search.system import Bound, System

BYTES_PER_SECOND = 2e6  # a task takes so long that sending its system costs little


@dataclass(frozen=True)
class Shipment:
    """A system for a helper, which unpacks it once. So a worker may join at any time."""

    key: bytes
    packed: bytes = field(compare=False, repr=False)

    @classmethod
    def of(cls, system: System, parameters: Parameters) -> "Shipment":
        return cls(os.urandom(16), pickle.dumps((replace(system), parameters)))


@lru_cache(16)
def _opened(shipment: Shipment, thread: int) -> tuple[Incumbent, Effort]:
    system, parameters = pickle.loads(shipment.packed)
    effort = Effort()
    return Incumbent(system, parameters, effort, int.from_bytes(os.urandom(4))), effort


def incumbent_for(shipment: Shipment, point: Array | None) -> tuple[Incumbent, Effort]:
    """Its local searches go on from task to task, and its effort counts this task alone."""
    incumbent, effort = _opened(shipment, threading.get_ident())
    effort.work, effort.nodes, effort.tallies = 0.0, 0, defaultdict(Tally)
    if point is not None:
        incumbent.offer(point[: incumbent.system.cells])
    return incumbent, effort


class Scouts:
    """Sends helpers that have nothing else to do on local searches of their own."""

    def __init__(
        self, crew: Crew, incumbent: Incumbent, effort: Effort, shipment: Shipment
    ) -> None:
        self._crew = crew
        self._incumbent = incumbent
        self._effort = effort
        self._shipment = shipment

    def send(self, enough: Bound) -> None:
        work = max(self._crew.seconds / 2, len(self._shipment.packed) / BYTES_PER_SECOND)
        work = min(work, self._effort.seconds_left / 4)
        for _ in range(self._crew.idle):
            task = self._shipment, self._incumbent.point, work, enough
            self._crew.start(_scout, task, self._receive)

    def _receive(self, report: tuple[Array | None, Effort] | None) -> None:
        if report is not None:
            point, effort = report
            self._effort.include(effort)
            if point is not None:
                self._incumbent.offer(point[: self._incumbent.system.cells])


def _scout(task: tuple[Shipment, Array | None, float, Bound]) -> tuple[Array | None, Effort]:
    shipment, point, work, enough = task
    incumbent, effort = incumbent_for(shipment, point)
    incumbent.improve(work, enough)
    return incumbent.point, effort
