"""Rows of the problem that are too many to list, and are found as points violate them."""

from collections.abc import Container
from dataclasses import replace
from typing import Protocol

import numpy as np
from scipy import sparse

from placebots.reduction.arrays import Array
from placebots.search.pool import Cuts
from placebots.search.proof import Given, Origin
from placebots.search.separation import Family, Query, When
from placebots.search.system import System


class Missing(Protocol):
    """What a system lacks. Its rows have `Given` origins, and no sums."""

    name: str

    def violated_by(self, point: Array) -> Cuts:
        """Some rows that the point violates: one at least, if the point is whole and illegal."""

    def completed(self, robots: Array) -> Array | None:
        """As `System.completed`, for the missing rows."""

    def mended(self, robots: Array) -> Array | None:
        """Robots near these that break no missing row, if they are easy to find."""

    def moved(self, robots: Array) -> Array:
        """Other robots that may gain more, where the gain is in variables that follow from them."""


class Lazy:
    """It serves the LPs as a family of cuts, and the local searches as a system that grows."""

    def __init__(self, system: System, missing: Missing) -> None:
        self.missing = missing
        self.family = Family(self._find, When.ALWAYS, needs_vertex=False)
        self._system = system
        self._found: set[Origin] = set()
        self._waiting: list[Cuts] = []

    def violated_by(self, point: Array) -> Cuts:
        cuts = self.missing.violated_by(point)
        if len((new := _without(cuts, self._found)).limits):
            self._found.update(map(new.origin, range(len(new.limits))))
            self._waiting.append(new)
        return cuts

    def _find(self, query: Query) -> Cuts:
        pooled = {each for each in query.pool.origins.values() if isinstance(each, Given)}
        return _without(self.violated_by(query.point), pooled)

    @property
    def system(self) -> System:
        """With all rows that were found so far."""
        if self._waiting:
            known, found = self._system, sparse.vstack([cuts.matrix for cuts in self._waiting])
            found.resize(found.shape[0], known.matrix.shape[1])
            matrix = sparse.vstack([known.matrix, found], format="csr")
            limits = np.concatenate([known.limits, *(cuts.limits for cuts in self._waiting)])
            self._system = replace(self._system, matrix=matrix, limits=limits)
            self._waiting = []
        return self._system


def _without(cuts: Cuts, known: Container[Origin]) -> Cuts:
    new = [number for number in range(len(cuts.limits)) if cuts.origin(number) not in known]
    return cuts if len(new) == len(cuts.limits) else cuts.only(np.array(new, np.int64))
