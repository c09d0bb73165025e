"""The local searches. A new one is a generator of turns, and a row of this table."""

from collections.abc import Callable
from typing import NamedTuple

from placebots.mip.heuristics.annealing import annealing
from placebots.mip.heuristics.greedy import greedy, rounding
from placebots.mip.heuristics.lns import has_windows, windows
from placebots.mip.heuristics.relocation import relocation
from placebots.mip.heuristics.state import Task, Turns
from placebots.mip.heuristics.weighting import weighting


class Heuristic(NamedTuple):
    turns: Callable[[Task], Turns]
    suits: Callable[[Task], bool]  # asked before each turn
    share: float = 1.0  # of the work, beside the others that suit


HEURISTICS = {
    "greedy": Heuristic(greedy, lambda task: True),
    "rounding": Heuristic(rounding, lambda task: task.relaxed is not None, share=0.03),
    "annealing": Heuristic(annealing, lambda task: task.layout.robots_gain),
    "weighting": Heuristic(weighting, lambda task: task.layout.has_hard_needs),
    "relocation": Heuristic(relocation, lambda task: task.layout.has_rewards),
    "windows": Heuristic(windows, has_windows, share=4),
}
