"""Is a placement legal, and what is it worth? Each rule is written out as its meaning."""

import time
from decimal import Context, Inexact, localcontext
from fractions import Fraction

from placebots.model.board import GRASS, WALL, Board, Cells
from placebots.model.rules import Rules
from placebots.model.tables import by_index
from placebots.text import counted
from placebots.verifier import lasers, sight
from placebots.verifier.constraints import constrained_value
from placebots.verifier.reading import read_cells
from placebots.verifier.refusals import Rejected, check_time, check_understood
from placebots.verifier.walkers import mark_watched, walker_for

LEAST_SECONDS = 0.25  # for the check of a placement, however late it begins


def placement_value(
    board: Board, rules: Rules, placement: object, deadline: float | None = None
) -> Fraction:
    """The value of the robots, if they obey every rule. May raise `OutOfTime`."""
    check_understood(board, rules)
    deadline = deadline and max(deadline, time.monotonic() + LEAST_SECONDS)
    robots = read_cells(board, placement)
    standing = _mark_robots(board, robots)
    _check_sites(board, rules, robots)
    _check_no_hits(board, rules, robots, standing, deadline)
    _check_numbers(board, rules, robots, standing)
    if rules.goal in ("guard", "dominate"):
        _check_watched(board, rules, robots, deadline)
    worthy = watched_cells(board, rules, robots, deadline) if rules.goal == "cover" else robots
    if rules.stated is None:
        if robots.assignment:
            raise Rejected("it has an assignment, but there are no constraints")
    elif (value := constrained_value(rules.stated, robots, worthy)) is not None:
        return value
    return _worth(rules, worthy)


def sense(rules: Rules) -> int:
    """1 if a larger value is better, and -1 if a smaller one is."""
    if rules.objective is not None:
        return -1 if rules.objective.minimises else 1
    return -1 if rules.goal in ("guard", "dominate") else 1


def watched_cells(
    board: Board, rules: Rules, robots: Cells, deadline: float | None = None
) -> Cells:
    """The open cells that a robot holds or hits; with demands, those whose demand is met."""
    if not sight.has_lines(board, rules) or rules.demand is not None:
        lacking, demands = (
            sight.lacking(board, rules, robots, deadline),
            by_index(rules.demand, board),
        )
        return Cells.at(
            (at for at, each in enumerate(demands) if each and not lacking[at]), board.cols
        )
    marks = mark_watched(board, rules, robots)
    marked = (at for at, mark in enumerate(marks) if mark and board.cells[at] in lasers.OPEN_CELLS)
    return Cells.at(marked, board.cols)


def check_pins(board: Board, rules: Rules) -> None:
    if board.pins:
        pins = Cells.of(board.pins, board.cols)
        _check_sites(board, rules, pins)
        _check_no_hits(board, rules, pins, _mark_robots(board, pins), None)


def _mark_robots(board: Board, robots: Cells) -> bytearray:
    """Robots stand on distinct open cells."""
    standing = bytearray(len(board.cells))
    if cell := walker_for(board).first_misplaced(board, robots, standing):
        faults = {WALL: "a robot stands on the wall", GRASS: "a robot stands on the grass"}
        fault = faults.get(board.cells[cell[0] * board.cols + cell[1]], "two robots stand")
        raise Rejected(f"{fault} at {cell}")
    return standing


def _check_sites(board: Board, rules: Rules, robots: Cells) -> None:
    if rules.sites is not None:
        for row, col in robots:
            if not rules.sites[row][col]:
                raise Rejected(
                    f"robot at {board.name((row, col))} stands on a cell that is no site"
                )


def _check_watched(board: Board, rules: Rules, robots: Cells, deadline: float | None) -> None:
    if not sight.has_lines(board, rules) or rules.demand is not None:
        if rest := sight.lacking(board, rules, robots, deadline).lstrip(b"\0"):
            at = len(board.cells) - len(rest)
            too_few = "too few robots guard" if rules.highest_demand > 1 else "no robot guards"
            raise Rejected(f"{too_few} {board.name(divmod(at, board.cols), 'the open cell')}")
    elif dark := walker_for(board).first_unmarked(board, mark_watched(board, rules, robots)):
        raise Rejected(f"no robot guards the open cell {dark}")


def _check_no_hits(
    board: Board, rules: Rules, robots: Cells, standing: bytearray, deadline: float | None
) -> None:
    if rules.goal in ("dominate", "cover", "custom"):
        return
    if rules.per_block > 1:
        _check_blocks(board, rules, robots, standing)
        return
    if not sight.has_lines(board, rules):
        _check_unseen(board, rules, robots, standing, deadline)
        return
    walker = walker_for(board)
    for name, step in rules.directions.items():
        # Hits are mutual, so one way along each direction is enough.
        if hit := walker.first_hit(board, rules, robots, step, standing):
            raise Rejected(f"robots at {hit[0]} and {hit[1]} hit each other along their {name}")


def _check_unseen(
    board: Board, rules: Rules, robots: Cells, standing: bytearray, deadline: float | None
) -> None:
    for robot in robots.indexes:
        check_time(deadline)
        for at in sight.watched_from(board, rules, robot, standing):
            if standing[at] and at != robot:
                pair = " and ".join(board.name(divmod(each, board.cols)) for each in (robot, at))
                raise Rejected(f"robots at {pair} see each other")


def _check_blocks(board: Board, rules: Rules, robots: Cells, standing: bytearray) -> None:
    """No block holds more than `per_block` robots."""
    for name, step in rules.directions.items():
        robot = walker_for(board).first_crowded(board, rules, robots, step, standing)
        if robot is not None:
            line = lasers.line_through(board, rules, robot, step)
            crowd = sorted(divmod(at, board.cols) for at in line if standing[at])
            raise Rejected(
                f"robots from {crowd[0]} to {crowd[-1]} are more than "
                f"{rules.per_block} in one {name} block"
            )


def _check_numbers(board: Board, rules: Rules, robots: Cells, standing: bytearray) -> None:
    """Pins, the budget, regions and clues."""
    for row, col in board.pins:
        if not standing[row * board.cols + col]:
            raise Rejected(f"the pinned robot at {(row, col)} is missing")
    if rules.budget is not None and len(robots) > rules.budget:
        raise Rejected(f"it has {counted(len(robots), 'robot')}, and the budget is {rules.budget}")
    for number, region in enumerate(rules.regions or (), 1):
        held = sum(standing[at] for at in lasers.indexes(board, region.cells))
        if region.min is not None and held < region.min:
            raise Rejected(f"region {number} holds {held} of the robots, and needs {region.min}")
        if region.max is not None and held > region.max:
            raise Rejected(f"region {number} holds {held} of the robots, and allows {region.max}")
    for cell, clue in board.clues:
        held = sum(standing[at] for at in lasers.beside(board, rules, cell))
        if held != clue:
            raise Rejected(f"the clue {clue} at {cell} has {held} of the robots beside it")


def _worth(rules: Rules, cells: Cells) -> Fraction:
    if rules.weights is None:
        return Fraction(len(cells))
    with localcontext(Context(prec=200, traps=[Inexact])):
        return Fraction(sum(rules.weights[row][col] for row, col in cells))
