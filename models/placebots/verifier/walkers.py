"""The choice between the reference walker and the compiled one."""

from functools import cache
from typing import Protocol

from placebots.model.board import Board, Cell, Cells
from placebots.model.rules import Rules, Step
from placebots.model.workload import is_large
from placebots.verifier import lasers


class Walker(Protocol):
    def all_on_board(self, board: Board, cells: Cells) -> bool: ...
    def first_misplaced(self, board: Board, robots: Cells, marks: bytearray) -> Cell | None: ...
    def first_unmarked(self, board: Board, marks: bytearray) -> Cell | None: ...
    def first_hit(
        self, board: Board, rules: Rules, robots: Cells, step: Step, marks: bytearray
    ) -> tuple[Cell, Cell] | None: ...
    def first_crowded(
        self, board: Board, rules: Rules, robots: Cells, step: Step, marks: bytearray
    ) -> int | None: ...
    def mark_lasers(
        self, board: Board, rules: Rules, sources: Cells, step: Step, marks: bytearray
    ) -> None: ...


def compiling_pays(board: Board) -> bool:
    return is_large(len(board.cells))


def walker_for(board: Board) -> Walker:
    return _compiled_walker() if compiling_pays(board) else lasers


@cache
def _compiled_walker() -> Walker:
    from placebots.verifier import fast

    return fast


def mark_watched(board: Board, rules: Rules, robots: Cells) -> bytearray:
    """A mark on each cell that a robot holds, or that a laser lands on."""
    walker = walker_for(board)
    marks = bytearray(len(board.cells))
    if not robots:
        return marks
    for step in rules.directions.values():
        walker.mark_lasers(board, rules, robots, step, marks)
        walker.mark_lasers(board, rules, robots, lasers.opposite(step), marks)
    return marks
