"""The rules of a variant, with the tables of pieces and goals."""

import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import cache, cached_property
from numbers import Real
from os import PathLike
from typing import Any

from placebots.errors import InputError, positive, unknown, whole
from placebots.grids.reader import MAX_CELLS
from placebots.model.board import Board, Cell
from placebots.model.constraints import Constraints, Objective, as_constraints, check_constraints
from placebots.model.tables import (
    Table,
    as_table,
    as_weights,
    checked_weights,
    on_open_cells,
    table_as_json,
    to_json,
)
from placebots.text import counted

Move = tuple[int, int]  # (a, b) stands for its eight mirror images
Step = tuple[int, int]  # rows down, columns to the right


@dataclass(frozen=True)
class Piece:
    moves: tuple[Move, ...]
    reach: int | None = None


PIECES = {
    "rook": Piece(((0, 1),)),
    "bishop": Piece(((1, 1),)),
    "queen": Piece(((0, 1), (1, 1))),
    "king": Piece(((0, 1), (1, 1)), reach=1),
    "knight": Piece(((1, 2),), reach=1),
    "sensor": Piece(()),  # it fires no laser, and sees in every direction
}
DIRECTION_NAMES = {(0, 1): "row", (1, 0): "column", (1, 1): "diagonal", (1, -1): "antidiagonal"}


@cache
def directions_of(moves: tuple[Move, ...]) -> dict[str, Step]:
    """Each direction's name and step. Of two opposite steps, the one down or right is listed."""
    directions = {}
    for move in moves:
        short, long = sorted(map(abs, move))
        steps = [(short, long), (long, short)]
        if short > 0:
            steps += [(short, -long), (long, -short)]
        for step in steps:
            directions[_name(step)] = step
    return directions


def _name(step: Step) -> str:
    down, right = step
    side = "right" if right >= 0 else "left"
    return DIRECTION_NAMES.get(step, f"down{down}{side}{abs(right)}")


@dataclass(frozen=True)
class Goal:
    """A cell is watched if a robot holds it or hits it."""

    minimises: bool = False
    forbids_hits: bool = False
    watches_every_cell: bool = False
    counts_watched_cells: bool = False  # and not the robots

    @property
    def needs_watchers(self) -> bool:
        """Its rows ask which robots watch a cell."""
        return self.watches_every_cell or self.counts_watched_cells

    @property
    def sense(self) -> int:
        """The factor that turns a value into one to maximise."""
        return -1 if self.minimises else 1


GOALS = {
    "most": Goal(forbids_hits=True),
    "guard": Goal(minimises=True, forbids_hits=True, watches_every_cell=True),
    "dominate": Goal(minimises=True, watches_every_cell=True),
    "cover": Goal(counts_watched_cells=True),
    "custom": Goal(),
}


KEYS = ("cells", "min", "max")


@dataclass(frozen=True)
class Region:
    """A cell that is listed twice counts once. A limit that is None does not apply."""

    cells: tuple[Cell, ...]
    min: int | None = None
    max: int | None = None

    def to_dict(self) -> dict[str, Any]:
        stored = {"cells": [list(cell) for cell in self.cells], "min": self.min, "max": self.max}
        return {key: value for key, value in stored.items() if value is not None}


def as_regions(regions: object) -> tuple[Region, ...]:
    if not isinstance(regions, list | tuple):
        raise InputError('regions must be a list, such as [{"cells": [[0, 1]], "max": 1}]')
    found = []
    for number, region in enumerate(regions, 1):
        try:
            found.append(_as_region(region))
        except InputError as error:
            raise InputError(f"region {number}: {error}") from None
    return tuple(found)


def _as_region(region: object) -> Region:
    if isinstance(region, Region):
        region = region.to_dict()
    if not isinstance(region, Mapping) or "cells" not in region:
        raise InputError("it must have the key 'cells', and may have 'min' and 'max'")
    for key in region:
        if key not in KEYS:
            raise unknown("key", key, KEYS)
    limits = {key: whole(key, region[key], 0) for key in KEYS[1:] if region.get(key) is not None}
    return Region(as_pairs("cells", region["cells"], 0, MAX_CELLS), **limits)


def as_pairs(name: str, pairs: Any, least: int, most: int) -> tuple[tuple[int, int], ...]:
    try:
        unchecked = [(first, second) for first, second in pairs]
    except (TypeError, ValueError):
        raise InputError(
            f"{name} must be a list of pairs, such as [[1, 2]], not {reprlib.repr(pairs)}"
        ) from None
    each = f"each number in {name}"
    return tuple((whole(each, a, least, most), whole(each, b, least, most)) for a, b in unchecked)


def check_regions(regions: Iterable[Region], board: Board) -> None:
    for number, region in enumerate(regions, 1):
        for row, col in region.cells:
            if row >= board.rows or col >= board.cols:
                raise InputError(
                    f"region {number}: the cell {(row, col)} is outside the "
                    f"{board.rows}×{board.cols} map, whose cells count from 0"
                )


MAX_MOVES = 32
MAX_MOVE_LENGTH = 1_000_000
MAX_DEMAND = 255
RULES_OF_MAPS = ("piece", "moves", "reach", "wrap", "per_block")  # they mean nothing on a graph
TABLES = ("weights", "demand", "sites")  # the rules that may give a number for each cell


class _UsualGoal(str):
    """No goal was given, so the piece decides."""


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
        most open cells with a `budget` of robots, which may hit each other. `custom`: the most
        robots that the `constraints` allow, whoever hits whom. By default `most`,
        and for a sensor `dominate`.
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
    constraints
        A function `constrain(lp, x, problem)`, or the `Path` of a file that defines one. It adds
        rows, integer variables and perhaps an objective to the problem. In a result's rules this
        is what it wrote, as `Constraints`.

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
    goal: str = _UsualGoal("most")
    moves: Sequence[Sequence[int]] | None = None
    wrap: bool = False
    budget: int | None = None
    regions: Sequence[Any] | None = None
    demand: int | Table | None = None
    sites: Table | None = None
    constraints: Constraints | Callable[..., Any] | PathLike[str] | Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        self._store("piece", _as_name("piece", self.piece, PIECES))
        if isinstance(self.goal, _UsualGoal):
            self._store("goal", "dominate" if self.is_sensor else "most")
        self._store("goal", _as_name("goal", self.goal, GOALS))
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
        if isinstance(code := self.constraints, Mapping):
            self._store("constraints", as_constraints(code))
        elif not (isinstance(code, Constraints | PathLike | None) or callable(code)):
            # Never text, or a stored file could name code to run.
            raise InputError("constraints are a function or a Path; a command takes --constraints")
        _check_combination(self)
        _check_demand(self)

    def _store(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    @property
    def stated(self) -> Constraints | None:
        """The constraints, once their code has run."""
        return self.constraints if isinstance(self.constraints, Constraints) else None

    @property
    def objective(self) -> Objective | None:
        """That of the constraints, if they replace the goal's."""
        return self.stated.objective if self.stated else None

    @property
    def aim(self) -> Goal:
        """What the goal asks, with the sense of the constraints' objective if they have one."""
        goal = GOALS[self.goal]
        return replace(goal, minimises=self.objective.minimises) if self.objective else goal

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
            return max((max(row, default=0) for row in set(self.demand)), default=0)
        return 1 if self.demand is None else self.demand

    @cached_property
    def changed(self) -> tuple[str, ...]:
        """The names of the fields that differ from the plain problem, or that a subclass adds."""
        return tuple(
            name
            for name in self.__dataclass_fields__
            if name not in _DEFAULTS
            or getattr(self, name) != _DEFAULTS[name]
            or (name == "goal" and self.is_sensor)
        )

    def to_dict(self) -> dict[str, Any]:
        """What differs from the default, ready for JSON. `Rules(**it)` gives these rules."""
        stored = {name: getattr(self, name) for name in self.changed}
        if self.weights is not None:
            stored["weights"] = [list(map(to_json, row)) for row in self.weights]
        if self.moves is not None:
            stored["moves"] = [list(move) for move in self.moves]
        if self.stated is not None:
            stored["constraints"] = self.stated.to_dict()
        if self.regions is not None:
            stored["regions"] = [region.to_dict() for region in self.regions]
        for name in ("demand", "sites"):
            if isinstance(table := getattr(self, name), tuple):
                stored[name] = table_as_json(table)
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
    if name == "constraints":
        return str(value) if isinstance(value, Constraints) else name
    if name == "regions":
        return counted(len(value), "region")
    return f"{name.replace('_', '-')} {value}"


def _as_name(rule: str, given: object, names: Iterable[str]) -> str:
    if not isinstance(given, str) or given.strip().lower() not in names:
        raise unknown(rule, given, names)
    return given.strip().lower()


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
    if board.edges is not None and (of_maps := [n for n in rules.changed if n in RULES_OF_MAPS]):
        rule = of_maps[0].replace("_", "-")
        raise InputError(f"the edges of a graph say who sees whom, so it takes no --{rule}")
    check_regions(rules.regions or (), board)
    if rules.stated is not None:
        check_constraints(rules.stated, board, GOALS[rules.goal].counts_watched_cells)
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
                cell = board.name((row, weights.index(least)), "open cell")
                raise InputError(
                    f"the weight of {cell} is negative, which goal {rules.goal} forbids"
                )
    return checked


PLAIN = Rules()
