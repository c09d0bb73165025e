"""How a tree shares its time between branching, cutting and local search."""

import math

TURN = 0.25  # seconds between two reports
ROOT_ROUNDS = 40
STALL_ROUNDS = 3
STALL_SHARE = 0.03  # of the root's gap, which that many rounds of cuts must close together
NODE_SHARE = 0.01  # of another node's gap, which its one round must close
MAX_INTERVAL = 50  # nodes between two looks for new cuts
FIRST_SWEEPS, MOST_SWEEPS = 1500, 12_000  # steps of one local search, for each cell
STEPS_PER_PIVOT = 800  # steps of local search that a pivot of the LP earns


class Pacing:
    """A gap is how far a node's LP value must fall for the node to close."""

    def __init__(self, cells: int) -> None:
        self._cells = cells
        self._root_objectives: list[float] = []
        self._interval = 1
        self._nodes_since_cuts = 0
        self._before_cuts = math.inf
        self._steps_taken = 0
        self._sweeps = FIRST_SWEEPS

    def root_wants_cuts(self, objective: float, gap: float) -> bool:
        objectives = self._root_objectives
        objectives.append(objective)
        if len(objectives) <= STALL_ROUNDS:
            return True
        progress = objectives[-1 - STALL_ROUNDS] - objective
        return len(objectives) <= ROOT_ROUNDS and progress >= STALL_SHARE * gap

    def node_wants_new_cuts(self, objective: float) -> bool:
        self._nodes_since_cuts += 1
        if self._nodes_since_cuts < self._interval:
            return False
        self._nodes_since_cuts = 0
        self._before_cuts = objective
        return True

    def after_node_cuts(self, objective: float, gap: float) -> None:
        """Look for new cuts less often while they move the bound little."""
        if self._nodes_since_cuts > 0:
            return
        if self._before_cuts - objective > NODE_SHARE * gap:
            self._interval = max(1, self._interval // 2)
        else:
            self._interval = min(self._interval + 1, MAX_INTERVAL)

    def steps_of_search(self, pivots: int) -> int:
        """How long a local search may run now; 0 until the LP has earned it."""
        steps = self._sweeps * self._cells
        if self._steps_taken and self._steps_taken + steps > STEPS_PER_PIVOT * pivots:
            return 0
        self._steps_taken += steps
        self._sweeps = min(self._sweeps * 5 // 4, MOST_SWEEPS)
        return steps
