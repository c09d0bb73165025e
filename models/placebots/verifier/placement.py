"""Is a placement legal, and what is it worth?"""

from fractions import Fraction

from placebots.compiled import Buffer, kernel, view, zeros
from placebots.values.board import GRASS, WALL, Board, Cells
from placebots.values.rules import Rules
from placebots.verifier.lasers import (
    STEPS,
    Rejected,
    first_dark,
    light_all_ways,
    reach,
    read_cells,
)


def placement_value(board: Board, rules: Rules, placement: object) -> Fraction:
    """The number or total weight of the robots, if they obey every rule."""
    robots = read_cells(board, placement)
    taken = _peaceful(board, rules, robots)
    for row, col in board.pins:
        if not taken[row * board.cols + col]:
            raise Rejected(f"the pinned robot at {(row, col)} is missing")
    if rules.goal == "guard":
        light_all_ways(board, rules, robots, taken)
        if dark := first_dark(board, taken):
            raise Rejected(f"no robot guards the open cell {dark}")
    if rules.weights is None:
        return Fraction(len(robots))
    return sum((Fraction(rules.weights[row][col]) for row, col in robots), Fraction(0))


def check_pins(board: Board, rules: Rules) -> None:
    if board.pins:
        _peaceful(board, rules, Cells.of(board.pins, board.cols))


def _peaceful(board: Board, rules: Rules, robots: Cells) -> Buffer:
    """Robots stand on distinct open cells and hit nobody. Returns where they stand."""
    cells, spots, taken = view(board.cells, "B"), view(robots.packed), zeros(len(board.cells), "B")
    if (at := int(_stand(cells, spots, taken))) >= 0:
        fault = {WALL: "a robot stands on the wall", GRASS: "a robot stands on the grass"}
        what = fault.get(board.cells[at], "two robots stand")
        raise Rejected(f"{what} at {divmod(at, board.cols)}")
    for name, step in STEPS[rules.piece].items():
        limits = (*step, reach(board, rules), rules.per_block)
        shooter, victim = _first_hit(cells, board.rows, board.cols, spots, taken, *limits)
        if shooter >= 0:
            one, other = divmod(int(shooter), board.cols), divmod(int(victim), board.cols)
            if rules.per_block == 1:
                raise Rejected(f"robots at {one} and {other} hit each other along their {name}")
            raise Rejected(
                f"robots from {one} to {other} are more than {rules.per_block} in one {name} block"
            )
    return taken


@kernel
def _stand(cells: Buffer, robots: Buffer, taken: Buffer) -> int:
    """Mark the robots; return the first cell that cannot take its robot, or -1."""
    for at in robots:
        if cells[at] == WALL or cells[at] == GRASS or taken[at]:
            return int(at)
        taken[at] = 1
    return -1


@kernel
def _first_hit(
    cells: Buffer,
    rows: int,
    cols: int,
    robots: Buffer,
    taken: Buffer,
    down: int,
    right: int,
    length: int,
    allowed: int,
) -> tuple[int, int]:
    """A robot and the one that is too many on its laser. Hits are mutual, so one way is enough."""
    for robot in robots:
        row, col = divmod(robot, cols)
        steps = min(length, rows - 1 - row if down else length)
        steps = min(steps, cols - 1 - col if right > 0 else col if right else steps)
        at, together = robot, 1
        for _ in range(steps):
            at += down * cols + right
            if cells[at] == WALL:
                break
            together += taken[at]
            if together > allowed:
                return robot, at
    return -1, -1
