"""The flow network of a problem that has one, in NumPy arrays."""

from dataclasses import dataclass

import numpy as np

from placebots.reduction.arrays import Array, whole_numbers
from placebots.reduction.problem import Problem
from placebots.values.board import PIN, Cells


@dataclass(frozen=True)
class Network:
    """Nodes are `problem.blocks` in order, then the source and the sink.

    Each open cell that is not pinned is an arc of capacity 1 from `tail` to `head`. A block's arc
    from the source or to the sink has the `room` that its pinned robots leave.
    """

    lefts: int
    room: Array
    tail: Array
    head: Array
    cell: Array
    gain: Array | None  # None when every robot counts 1
    pins: Cells

    @property
    def source(self) -> int:
        return len(self.room)

    @property
    def sink(self) -> int:
        return len(self.room) + 1

    def arcs(self) -> tuple[Array, Array, Array]:
        """Tails, heads and capacities: first each block's own arc, then the cells'."""
        blocks = np.arange(len(self.room), dtype=np.int32)
        left = blocks < self.lefts
        return (
            np.concatenate([np.where(left, self.source, blocks), self.tail]),
            np.concatenate([np.where(left, blocks, self.sink), self.head]),
            np.concatenate([self.room, np.ones(len(self.cell), np.int64)]),
        )

    def placement(self, flow: Array) -> Cells:
        """The robots of a flow along `arcs`."""
        used = flow[len(self.room) :] > 0
        return Cells(self.cell[used].tobytes(), self.pins.cols) + self.pins


def network(problem: Problem) -> Network:
    board, graph = problem.board, problem.graph
    tail = np.asarray(graph.source)
    head = np.asarray(graph.target) + graph.lefts
    cell = np.asarray(graph.cell)
    room = np.full(graph.lefts + graph.rights, problem.rules.per_block, np.int64)
    if board.pins:
        pinned = np.frombuffer(board.cells, np.uint8)[cell] == PIN
        room -= np.bincount(np.concatenate([tail[pinned], head[pinned]]), minlength=len(room))
        tail, head, cell = tail[~pinned], head[~pinned], cell[~pinned]
    gain = None
    if problem.rules.weights is not None:
        gain = whole_numbers(problem.gains.amounts)[np.searchsorted(np.sort(graph.cell), cell)]
    return Network(graph.lefts, room, tail, head, cell, gain, Cells.of(board.pins, board.cols))
