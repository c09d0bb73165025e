"""Rounds of cuts on the first-order method: a bound for a system of any size."""

from collections.abc import Iterator, Mapping

import numpy as np

from placebots.search.effort import Effort
from placebots.search.first_order import FirstOrder
from placebots.search.pacing import STALL_ROUNDS
from placebots.search.separation import Family, Separator, When

ADVANCES = 6  # of the method, between two rounds of cuts
STALL_SHARE = 0.02  # of all that cuts have gained, which some rounds must gain together


def approximate(
    lp: FirstOrder, families: Mapping[str, Family], effort: Effort, seed: int, last: When
) -> Iterator[None]:
    """Improve `lp.best`, and pause now and then. No family later than `last` is asked."""
    suitable = {name: each for name, each in families.items() if not each.needs_vertex}
    separator = Separator(lp, suitable, effort, seed)
    yield from _advance(lp, ADVANCES)
    without_cuts = lp.bound
    for when in [each for each in (When.ROOT, When.STALLED) if each <= last]:
        bounds = [lp.bound]
        while not lp.is_infeasible and separator.cut_off(lp.point, lp.multipliers, when):
            yield from _advance(lp, ADVANCES)
            bounds.append(lp.bound)
            if len(bounds) > STALL_ROUNDS:
                progress = bounds[-1 - STALL_ROUNDS] - lp.bound
                if progress <= STALL_SHARE * (without_cuts - lp.bound):
                    break
    yield from _advance(lp, np.inf)


def _advance(lp: FirstOrder, most: float) -> Iterator[None]:
    while most > 0 and not lp.has_converged:
        lp.advance()
        most -= 1
        yield
