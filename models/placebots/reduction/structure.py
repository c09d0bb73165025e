"""What kind of problem a board and its rules make, and so which fast methods apply."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cache
from typing import NamedTuple

from placebots.values.board import Board
from placebots.values.rules import Rules


class Shape(Enum):
    NETWORK = "each open cell is an arc between two blocks, which never overlap"
    FLOW = "a network, with nothing to satisfy but the room in its blocks"
    MATCHING = "a flow problem in which each block takes one robot, and each robot counts 1"


# The rules that each shape is known to survive. Any other rule takes the shape away.
_SURVIVES = {
    Shape.MATCHING: {"piece", "moves", "wrap"},
    Shape.FLOW: {"piece", "moves", "wrap", "per_block", "weights"},
    Shape.NETWORK: {"piece", "moves", "wrap", "per_block", "weights", "goal", "budget", "regions"}
    | {"demand", "sites"},
}
_WHY_NOT = {
    "reach": "with a reach, blocks overlap along a line",
    "weights": "it counts robots and knows no weights",
    "per_block": "it puts one robot in a block",
    "goal": "guarding or watching cells is no flow problem",
    "budget": "it knows no budget",
    "regions": "it knows no regions",
    "sites": "it knows no sites",
}


@dataclass(frozen=True)
class Structure:
    """`Shape.FLOW in structure` asks for a shape. `obstacles` says why each other one is lost."""

    shapes: frozenset[Shape]
    obstacles: Mapping[Shape, str]

    def __contains__(self, shape: Shape) -> bool:
        return shape in self.shapes


class _Traits(NamedTuple):
    """All that the structure depends on."""

    changed: tuple[str, ...]
    piece: str | None
    directions: int
    has_reach: bool
    has_clues: bool


def find_structure(board: Board, rules: Rules) -> Structure:
    piece = rules.piece if rules.moves is None else None
    has_reach = rules.laser_reach is not None
    return _structure(
        _Traits(rules.changed, piece, len(rules.directions), has_reach, bool(board.clues))
    )


@cache
def _structure(traits: _Traits) -> Structure:
    shapes: list[Shape] = []
    for shape in Shape:  # each is a special case of the one before it
        if obstacle := _obstacle(shape, traits):
            lost = [other for other in Shape if other not in shapes]
            return Structure(frozenset(shapes), dict.fromkeys(lost, obstacle))
        shapes.append(shape)
    return Structure(frozenset(shapes), {})


def _obstacle(shape: Shape, traits: _Traits) -> str | None:
    if traits.directions == 0:
        return "a sensor sees in every direction, and not along two lines"
    if traits.directions != 2:
        owner = "each" if traits.piece is None else f"a {traits.piece}'s"
        count = "four" if traits.directions == 4 else traits.directions
        return f"{owner} cell lies in {count} blocks, and an arc of a graph can join only two"
    if traits.has_reach:
        return _WHY_NOT["reach"]
    for name in traits.changed:
        if name not in _SURVIVES[shape]:
            return _WHY_NOT.get(name, f"it does not know the rule {name}")
    if traits.has_clues and shape != Shape.NETWORK:
        return "it knows no clues"
    return None
