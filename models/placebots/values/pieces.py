"""The table of pieces, and the directions in which their moves point."""

from dataclasses import dataclass
from functools import cache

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
