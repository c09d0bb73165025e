"""The rules of a variant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from placebots.values.board import Board
from placebots.values.errors import InputError, counted, unknown, whole
from placebots.values.goals import GOALS
from placebots.values.pieces import PIECES, Move, Step, directions_of
from placebots.values.regions import as_pairs, as_regions, check_regions
from placebots.values.weights import as_json, as_weights, checked_weights

MAX_MOVES = 32
MAX_MOVE_LENGTH = 1_000_000


@dataclass(frozen=True)
class Rules:
    """What a laser hits and what is optimised. The default is ZOJ 1654.

    Parameters
    ----------
    piece
        `rook`, `bishop`, `queen`, `king` or `knight`.
    reach
        A laser makes at most this many steps. By default it goes on to the next wall.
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
    reach: int | None = None
    per_block: int = 1
    weights: Sequence[Sequence[Any]] | None = None
    goal: str = "most"
    moves: Sequence[Sequence[int]] | None = None
    wrap: bool = False
    budget: int | None = None
    regions: Sequence[Any] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.piece, str) or self.piece not in PIECES:
            raise unknown("piece", self.piece, PIECES)
        if not isinstance(self.goal, str) or self.goal not in GOALS:
            raise unknown("goal", self.goal, GOALS)
        if not isinstance(self.wrap, bool):
            raise InputError(f"wrap must be true or false, not {self.wrap!r}")
        self._store("per_block", whole("per-block", self.per_block, 1))
        if self.reach is not None:
            self._store("reach", whole("reach", self.reach, 1))
        if self.budget is not None:
            self._store("budget", whole("budget", self.budget, 0))
        if self.weights is not None:
            self._store("weights", as_weights(self.weights))
        if self.moves is not None:
            self._store("moves", _as_moves(self.moves))
        if self.regions is not None:
            self._store("regions", as_regions(self.regions) or None)
        _check_combination(self)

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
        return self.reach or PIECES[self.piece].reach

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
        return stored

    def __str__(self) -> str:
        weights_last = sorted(self.changed, key=lambda name: name == "weights")
        words = [_in_words(name, getattr(self, name)) for name in weights_last]
        return ", ".join(words) or "plain rules"


_DEFAULTS = {field.name: field.default for field in fields(Rules)}


def _in_words(name: str, value: Any) -> str:
    if name in ("weights", "wrap"):
        return name
    if name == "moves":
        return "moves " + " ".join(f"{a},{b}" for a, b in value)
    if name == "regions":
        return counted(len(value), "region")
    return f"{name.replace('_', '-')} {value}"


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


def checked_rules(rules: Rules | None, board: Board) -> Rules:
    """The rules, if their regions and weights fit the board, with weight 0 off its open cells."""
    if not isinstance(board, Board):
        raise InputError(f"expected a Board, not {type(board).__name__}; see Board.parse and read")
    if rules is None:
        return PLAIN
    if not isinstance(rules, Rules):
        raise InputError(f"rules must be a placebots.Rules, not {type(rules).__name__}")
    check_regions(rules.regions or (), board)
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
