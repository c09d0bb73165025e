"""The primal heuristics. A new one is a generator of rounds, and a row of this table."""

from collections.abc import Callable
from typing import NamedTuple

from placebots.mip.heuristics.annealing import annealing, relocation
from placebots.mip.heuristics.greedy import greedy, rounding
from placebots.mip.heuristics.lns import lns, suits_lns
from placebots.mip.heuristics.state import Context, Rounds
from placebots.mip.heuristics.weighting import weighting


class Heuristic(NamedTuple):
    rounds: Callable[[Context], Rounds]
    suits: Callable[[Context], bool]  # asked before each round
    share: float = 1.0  # of the work, beside the others that suit


HEURISTICS = {
    "greedy": Heuristic(greedy, lambda context: True),
    "rounding": Heuristic(rounding, lambda context: context.relaxed is not None, share=0.03),
    "annealing": Heuristic(annealing, lambda context: context.layout.is_packing),
    "weighting": Heuristic(weighting, lambda context: context.layout.has_hard_needs),
    "relocation": Heuristic(relocation, lambda context: context.layout.has_rewards),
    "windows": Heuristic(lns, suits_lns, share=4),
}
