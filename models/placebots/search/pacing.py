"""When more cuts are worth looking for. A gap is how far the LP's value must fall to close."""

from placebots.search.separation import When

MOST_ROUNDS = 60
STALL_ROUNDS = 3
STALL_SHARE = 0.03  # of the gap, which that many rounds of cuts must close together
COSTLY_SHARE = 0.1  # of all that costly cuts have gained, which each round of them must gain
HAIR = 0.01  # a gap that any fall closes, so it is worth cutting off one optimum after another
NARROW = 1.5  # mean gains: a tree closes such a gap sooner than costly cuts do
UNKNOWN_GAP = 2.0  # mean gains, before there is a placement: not a narrow one
FIRST_ROUNDS = 5  # at other nodes, to learn what a round brings
MEMORY = 50
MOST_LEVELS = 8  # of a subtree, that a guess at its size may trust


class RootRounds:
    """Cheap cuts until they stall, then costly ones until those do."""

    def __init__(self, mean_gain: float) -> None:
        self._objectives: list[float] = []
        self._narrow = NARROW * mean_gain
        self._gap = 0.0
        self.when: When | None = When.ROOT

    def note(self, objective: float, gap: float) -> None:
        objectives = self._objectives
        objectives.append(objective)
        self._gap = gap
        rounds = STALL_ROUNDS if self.when == When.ROOT else 1
        if len(objectives) > rounds:
            progress = objectives[-1 - rounds] - objective
            least = STALL_SHARE * gap
            if self.when == When.STALLED:
                least = max(least, COSTLY_SHARE * (objectives[0] - objective))
            has_stalled = progress <= least and (gap > HAIR or self.when == When.STALLED)
            if len(objectives) > MOST_ROUNDS or has_stalled:
                self.give_up()

    def give_up(self) -> None:
        goes_on = self.when == When.ROOT and self._gap > self._narrow
        self.when = When.STALLED if goes_on else None
        del self._objectives[:-1]


class _Mean:
    """Of the latest observations, mostly."""

    def __init__(self) -> None:
        self.value = 0.0
        self.count = 0

    def add(self, observed: float) -> None:
        self.count += 1
        self.value += (observed - self.value) / min(self.count, MEMORY)


class NodeRounds:
    """New cuts are sought where they should save more work than they take.

    If each split lowers the LP's value by f, a node with the gap g has 2^(g / f) nodes below it.
    """

    def __init__(self) -> None:
        self._fall_of_split, self._work_of_node = _Mean(), _Mean()
        self._fall_of_cuts, self._work_of_cuts = _Mean(), _Mean()
        self._began: tuple[float, float] | None = None  # the objective and the work, at a round

    def note_node(self, fall: float, work: float) -> None:
        self._fall_of_split.add(fall)
        self._work_of_node.add(work)

    def when(self, objective: float, gap: float, work: float) -> When:
        if self._fall_of_cuts.count >= FIRST_ROUNDS and gap > HAIR:
            fall = max(self._fall_of_split.value, 1e-3 * gap, 1e-9)
            below = self._work_of_node.value * 2 ** min(gap / fall, MOST_LEVELS)
            saved = below * (1 - 2 ** (-self._fall_of_cuts.value / fall))
            if saved < self._work_of_cuts.value:
                return When.ALWAYS
        self._began = objective, work
        return When.SOME_NODES

    def note_cuts(self, objective: float, work: float) -> float:
        """Returns the work of the round, if one has just ended."""
        if self._began is None:
            return 0.0
        (before, began), self._began = self._began, None
        self._fall_of_cuts.add(max(before - objective, 0))
        self._work_of_cuts.add(work - began)
        return work - began
