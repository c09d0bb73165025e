"""When more cuts are worth looking for. A gap is how far the LP's value must fall to close."""

import math

from placebots.search.separation import When

MOST_ROUNDS = 60
STALL_ROUNDS = 3
STALL_SHARE = 0.03  # of the gap, which that many rounds of cuts must close together
WIDE_GAP = 4  # mean gains: a narrower one is sooner closed by splits than by costly cuts
NODE_SHARE = 0.01  # of another node's gap, which its one round must close
MAX_INTERVAL = 50  # nodes between two looks for new cuts


class RootRounds:
    """Cheap cuts until they stall, then costly ones until those do."""

    def __init__(self, mean_gain: float) -> None:
        self._wide = WIDE_GAP * mean_gain
        self._objectives: list[float] = []
        self.when: When | None = When.ROOT

    def note(self, objective: float, gap: float) -> None:
        objectives = self._objectives
        objectives.append(objective)
        if len(objectives) > STALL_ROUNDS:
            progress = objectives[-1 - STALL_ROUNDS] - objective
            if len(objectives) > MOST_ROUNDS or progress < STALL_SHARE * gap:
                self.give_up(gap)

    def give_up(self, gap: float) -> None:
        self.when = When.STALLED if self.when == When.ROOT and gap > self._wide else None
        del self._objectives[:-1]


class NodeRounds:
    """Look for new cuts less often while they move the bound little."""

    def __init__(self) -> None:
        self._interval = 1
        self._nodes_since_cuts = 0
        self._before_cuts = math.inf

    def when(self, objective: float) -> When:
        self._nodes_since_cuts += 1
        if self._nodes_since_cuts < self._interval:
            return When.ALWAYS
        self._nodes_since_cuts = 0
        self._before_cuts = objective
        return When.SOME_NODES

    def note(self, objective: float, gap: float) -> None:
        if self._nodes_since_cuts > 0:
            return
        if self._before_cuts - objective > NODE_SHARE * gap:
            self._interval = max(1, self._interval // 2)
        else:
            self._interval = min(self._interval + 1, MAX_INTERVAL)
