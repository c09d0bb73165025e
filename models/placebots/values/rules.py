"""The rules of a variant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import cached_property
from numbers import Real
from typing import Any

from placebots.values.board import Board
from placebots.values.errors import InputError, counted, positive, unknown, whole
from placebots.values.goals import GOALS
from placebots.values.pieces import PIECES, Move, Step, directions_of
from placebots.values.regions import as_pairs, as_regions, check_regions
from placebots.values.tables import Table, as_table, on_open_cells
from placebots.values.weights import as_json, as_weights, checked_weights

MAX_MOVES = 32
MAX_MOVE_LENGTH = 1_000_000
MAX_DEMAND = 255
TABLES = ("weights", "demand", "sites")  # the rules that may give a number for each cell


@dataclass(frozen=True)
class Rules:
    """What a laser hits and what is optimised. The default is ZOJ 1654.

    Parameters
    ----------
    piece
        `rook`, `bishop`, `queen`, `king`, `knight`, or `sensor`. A sensor sees a cell if the
        segment between the two centres touches no wall, not even at a corner.
    reach
        A laser makes at most this many steps. By default it goes on to the next wall. For a
        sensor it is the largest distance between centres, in cells, and need not be whole.
    per_block
        How many robots one block may hold.
    weights
        Rows of numbers shaped like the map, or a NumPy array. The total weight counts in place
        of the number of robots or, under the goal `cover`, of watched cells.
    goal
        `most`: the most robots, none hitting another. `guard`: the fewest such robots that watch
        every open cell. `dominate`: the same, but they may hit each other. `cover`: watch the
        most open cells with a `budget` of robots, which may hit each other.
    moves
        Pairs `[a, b]` in place of a piece. Each stands for its eight mirror images.
    wrap
        Opposite edges of the map are joined.
    budget
        At most this many robots, pinned ones included.
    regions
        Each is `{"cells": [[row, col], ...], "min": 1, "max": 2}`: so many robots stand on these
        cells. Either limit may be left out.
    demand
        How many robots must hold or hit each open cell: one number, or rows of them shaped like
        the map. A cell with 0 need not be watched. Under the goal `cover` a cell counts if its
        demand is at least 1 and is met.
    sites
        Rows of 0 and 1 shaped like the map. A robot may stand only on a 1. An open cell that is
        no site must still be watched.

    Raises
    ------
    InputError
        If a value is of the wrong kind, or the combination has no meaning.

    Examples
    --------
    >>> print(placebots.Rules("queen", goal="cover", budget=5))
    piece queen, goal cover, budget 5
    """

    piece: str = "rook"
    reach: float | None = None
    per_block: int = 1
    weights: Sequence[Sequence[Any]] | None = None
    goal: str = "most"
    moves: Sequence[Sequence[int]] | None = None
    wrap: bool = False
    budget: int | None = None
    regions: Sequence[Any] | None = None
    demand: int | Table | None = None
    sites: Table | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.piece, str) or self.piece not in PIECES:
            raise unknown("piece", self.piece, PIECES)
        if not isinstance(self.goal, str) or self.goal not in GOALS:
            raise unknown("goal", self.goal, GOALS)
        if not isinstance(self.wrap, bool):
            raise InputError(f"wrap must be true or false, not {self.wrap!r}")
        self._store("per_block", whole("per-block", self.per_block, 1))
        if self.reach is not None:
            self._store("reach", _as_reach(self.reach, self.is_sensor))
        if self.budget is not None:
            self._store("budget", whole("budget", self.budget, 0))
        if self.weights is not None:
            self._store("weights", as_weights(self.weights))
        if self.moves is not None:
            self._store("moves", _as_moves(self.moves))
        if self.regions is not None:
            self._store("regions", as_regions(self.regions) or None)
        if self.demand is not None:
            self._store("demand", _as_demand(self.demand))
        if self.sites is not None:
            self._store("sites", as_table("sites", self.sites, 1))
        _check_combination(self)
        _check_demand(self)

    def _store(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    @property
    def directions(self) -> Mapping[str, Step]:
        """The name and step of each direction. A robot fires along it both ways."""
        if self.moves is None:
            return directions_of(PIECES[self.piece].moves)
        return directions_of(tuple((a, b) for a, b in self.moves))

    @property
    def laser_reach(self) -> int | None:
        """The most steps of a laser, by `reach` or by the piece. None if nothing limits them."""
        if self.reach is None or self.is_sensor:
            return PIECES[self.piece].reach
        return int(self.reach)

    @property
    def is_sensor(self) -> bool:
        """The piece sees in every direction, and has no `directions`."""
        return self.piece == "sensor"

    @cached_property
    def squared_reach(self) -> int:
        """The most that rows² + columns² may be between a sensor and a cell that it sees."""
        return 2**62 if self.reach is None else int(Fraction(str(self.reach)) ** 2)

    @cached_property
    def highest_demand(self) -> int:
        """The most watchers that any cell needs. It is 1 if no demand is given."""
        if isinstance(self.demand, Sequence):
            return max((max(row, default=0) for row in self.demand), default=0)
        return 1 if self.demand is None else self.demand

    @cached_property
    def changed(self) -> tuple[str, ...]:
        """The names of the fields that differ from the plain problem, or that a subclass adds."""
        return tuple(
            name
            for name in self.__dataclass_fields__
            if name not in _DEFAULTS or getattr(self, name) != _DEFAULTS[name]
        )

    def to_dict(self) -> dict[str, Any]:
        """What differs from the default, ready for JSON. `Rules(**it)` gives these rules."""
        stored = {name: getattr(self, name) for name in self.changed}
        if self.weights is not None:
            stored["weights"] = [list(map(as_json, row)) for row in self.weights]
        if self.moves is not None:
            stored["moves"] = [list(move) for move in self.moves]
        if self.regions is not None:
            stored["regions"] = [region.to_dict() for region in self.regions]
        for name in ("demand", "sites"):
            if isinstance(table := getattr(self, name), tuple):
                stored[name] = list(map(list, table))
        return stored

    def __str__(self) -> str:
        weights_last = sorted(self.changed, key=lambda name: name == "weights")
        words = [_in_words(name, getattr(self, name)) for name in weights_last]
        return ", ".join(words) or "plain rules"


_DEFAULTS = {field.name: field.default for field in fields(Rules)}


def _in_words(name: str, value: Any) -> str:
    if name in ("weights", "wrap"):
        return name
    if name in TABLES and isinstance(value, tuple):
        return "sites" if name == "sites" else "a table of demands"
    if name == "moves":
        return "moves " + " ".join(f"{a},{b}" for a, b in value)
    if name == "regions":
        return counted(len(value), "region")
    return f"{name.replace('_', '-')} {value}"


def _as_reach(reach: Any, is_sensor: bool) -> float:
    if not is_sensor:
        return whole("reach", reach, 1)
    distance = positive("reach", reach)
    return int(distance) if distance.is_integer() else distance


def _as_demand(demand: object) -> int | Table:
    if isinstance(demand, Real | str):
        return whole("demand", demand, 0, MAX_DEMAND)
    return as_table("demand", demand, MAX_DEMAND)


def _as_moves(moves: object) -> tuple[Move, ...]:
    pairs = as_pairs("moves", moves, -MAX_MOVE_LENGTH, MAX_MOVE_LENGTH)
    if not 1 <= len(pairs) <= MAX_MOVES:
        raise InputError(f"there must be 1 to {MAX_MOVES} moves, not {len(pairs)}")
    if (0, 0) in pairs:
        raise InputError("the move 0,0 goes nowhere")
    return pairs


def _check_combination(rules: Rules) -> None:
    goal = GOALS[rules.goal]
    own_reach = PIECES[rules.piece].reach
    if rules.moves is not None and "piece" in rules.changed:
        raise InputError(f"moves stand in place of a piece, so leave out the piece {rules.piece}")
    if rules.is_sensor and (rules.wrap or rules.per_block > 1):
        other = "wrap" if rules.wrap else "per-block above 1"
        raise InputError(f"{other} is a rule about lines, and a sensor sees in every direction")
    if own_reach is not None and rules.reach not in (None, own_reach):
        raise InputError(
            f"a {rules.piece} has the reach {own_reach}; for another reach, give its moves"
        )
    if rules.per_block > 1 and rules.laser_reach is not None:
        raise InputError(
            "per-block above 1 cannot be combined with a reach, such as a king's or a knight's: "
            "it counts the robots from wall to wall"
        )
    if rules.per_block > 1 and (goal.watches_every_cell or not goal.forbids_hits):
        raise InputError(
            f"per-block above 1 cannot be combined with goal {rules.goal}, "
            "which already says whether robots may hit each other"
        )
    if goal.counts_watched_cells and rules.budget is None:
        raise InputError(f"goal {rules.goal} needs a budget: say how many robots there are")


def _check_demand(rules: Rules) -> None:
    goal = GOALS[rules.goal]
    if rules.demand is not None and not goal.needs_watchers:
        raise InputError(
            f"goal {rules.goal} watches no cell, so it takes no demand; "
            "choose the goal dominate, guard or cover"
        )
    if goal.forbids_hits and rules.highest_demand > 1:
        raise InputError(
            f"goal {rules.goal} takes no demand above 1: a robot's own cell would need a second "
            "watcher, which would hit it. Choose the goal dominate"
        )


def checked_rules(rules: Rules | None, board: Board) -> Rules:
    """The rules, if their regions and tables fit the board, with 0 off its open cells."""
    if not isinstance(board, Board):
        raise InputError(f"expected a Board, not {type(board).__name__}; see Board.parse and read")
    if rules is None:
        return PLAIN
    if not isinstance(rules, Rules):
        raise InputError(f"rules must be a placebots.Rules, not {type(rules).__name__}")
    check_regions(rules.regions or (), board)
    if isinstance(rules.demand, Sequence):
        rules = replace(rules, demand=on_open_cells("demands", rules.demand, board))
    if rules.sites is not None:
        rules = replace(rules, sites=on_open_cells("sites", rules.sites, board))
    if rules.weights is None:
        return rules
    checked = replace(rules, weights=checked_weights(as_weights(rules.weights), board))
    if GOALS[rules.goal].counts_watched_cells:
        for row, weights in enumerate(checked.weights or ()):
            if (least := min(weights)) < 0:
                cell = row, weights.index(least)
                raise InputError(
                    f"the weight of open cell {cell} is negative, which goal {rules.goal} forbids"
                )
    return checked


PLAIN = Rules()
