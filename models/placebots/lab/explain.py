"""`explain`: the reduction, worked through on one map."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csgraph

from placebots.api.result import Result
from placebots.api.solve import solve
from placebots.arrays import Array
from placebots.errors import InputError
from placebots.graph.matching import augmenting_paths
from placebots.graph.maxflow import Network, arc_costs, network, priced_flow, residual
from placebots.io.files import PICTURES, StrPath, save, suffix
from placebots.jit import filled
from placebots.lab.lesson import lesson
from placebots.model.board import Board, Cell
from placebots.model.claim import Status
from placebots.model.rules import Rules
from placebots.model.workload import workload
from placebots.problem import Block, Problem, Shape
from placebots.problem.summary import block_names, shows_blocks, summarise
from placebots.run.problems import problem_of

ALL, SOME, NONE = b"ASN"
MAX_CELLS = 250_000
MAX_PATH_CELLS = 500_000  # Kuhn's paths on a large map would fill gigabytes


@dataclass(frozen=True)
class Explanation:
    """`print` it for the text, `save` the figure, or show it in a notebook.

    Attributes
    ----------
    result, problem
        What is explained.
    paths
        Kuhn's augmenting paths. Each lists its cells: a robot is put on the first, taken from
        the second, and so on. None unless this is a matching problem.
    usage
        The map's rows, with `A`, `S` or `N` on the cells that all, some or no optimal placements
        use. None unless this is a flow problem.

    Examples
    --------
    >>> placebots.explain(placebots.Board.parse("oo\\no*")).paths
    (((0, 0),), ((1, 0), (0, 0), (0, 1)))
    """

    result: Result
    problem: Problem = field(repr=False)
    paths: tuple[tuple[Cell, ...], ...] | None = field(repr=False)
    usage: tuple[str, ...] | None

    def __str__(self) -> str:
        return lesson(self.problem, self.result, self.paths, self.usage)

    def to_dict(self, case: int = 1) -> dict[str, Any]:
        """A saved result, with the blocks, paths and usage added."""
        named: Iterable[tuple[str, Block]] = ()
        if shows_blocks(self.problem):
            named = zip(block_names(self.problem), self.problem.blocks, strict=True)
        blocks = [
            {"name": name, "direction": block.direction, "cells": list(map(list, block))}
            for name, block in named
        ]
        return self.result.to_dict(case) | {
            "blocks": blocks,
            "paths": None if self.paths is None else [list(map(list, path)) for path in self.paths],
            "usage": None if self.usage is None else list(self.usage),
        }

    def save(self, path: StrPath, *, beams: bool = True) -> None:
        """Draw the figure to a file whose name ends in `.svg`, `.png` or `.pdf`."""
        save(path, self._picture(suffix(path, PICTURES), beams))

    def _repr_png_(self) -> bytes:
        return self._picture(".png", beams=True)

    def _picture(self, kind: str, beams: bool) -> bytes:
        from placebots.plot import figure

        summary = summarise(self.problem, self.result._certificate)
        return figure.explanation(self.problem, self.result, summary, kind, beams)


def explain(
    board: Board, *, rules: Rules | None = None, time_limit: float | None = None
) -> Explanation:
    """Solve by Kuhn's augmenting paths, or else by the default method, and keep the steps.

    Parameters
    ----------
    board, rules, time_limit
        As for `solve`.

    Returns
    -------
    Explanation
        The steps, as text, as data and as a figure.

    Raises
    ------
    InputError
        If an argument is wrong, or the map has more than 250,000 cells.

    Examples
    --------
    >>> placebots.explain(placebots.Board.parse("oo\\no*")).usage
    ('NA', 'A*')
    """
    problem = problem_of(board, rules, time_limit)
    if (cells := len(board.cells)) > MAX_CELLS:
        raise InputError(f"the map has {cells:,} cells, and explain's limit is {MAX_CELLS:,}")
    with workload(10 * cells):  # Kuhn's searches cross the map many times
        return _explanation(problem, time_limit)


def _explanation(problem: Problem, time_limit: float | None) -> Explanation:
    is_matching = Shape.MATCHING in problem.structure
    method = "kuhn" if is_matching else None
    result = solve(problem.board, method, rules=problem.rules, time_limit=time_limit)
    if result.status != Status.OPTIMAL or Shape.FLOW not in problem.structure:
        return Explanation(result, problem, paths=None, usage=None)
    return Explanation(result, problem, _paths(problem) if is_matching else None, _usage(problem))


def _paths(problem: Problem) -> tuple[tuple[Cell, ...], ...]:
    graph = problem.free_graph
    cell_of_edge = [divmod(at, problem.board.cols) for at in graph.cell.tolist()]
    block_of_edge = graph.target.tolist()
    robot_in: dict[int, Cell] = {}  # by its block on the right side
    paths = []
    room = MAX_PATH_CELLS
    for edges in augmenting_paths(graph, filled(graph.rights, -1)):
        room -= 2 * len(edges)
        if room < 0:
            break
        path = []
        for edge in edges.tolist():
            path.append(cell_of_edge[edge])
            if (displaced := robot_in.get(block_of_edge[edge])) is not None:
                path.append(displaced)
            robot_in[block_of_edge[edge]] = cell_of_edge[edge]
        paths.append(tuple(path))
    return tuple(paths)


def _usage(problem: Problem) -> tuple[str, ...]:
    """The map with `A`, `S` or `N` on each open cell."""
    board = problem.board
    net = network(problem)
    flow, potential = priced_flow(net)
    letters = np.select([_can_change(net, flow, potential), flow > 0], [SOME, ALL], NONE)
    symbols = np.frombuffer(board.cells.replace(b"R", b"A"), np.uint8).copy()
    symbols[net.cell] = letters[len(net.room) :]  # the blocks' arcs come before the cells'
    return tuple(row.tobytes().decode() for row in symbols.reshape(board.rows, board.cols))


def _can_change(net: Network, flow: Array, potential: Array) -> Array:
    """For each arc, whether another optimal flow differs on it.

    Two optimal flows differ by cycles of cost 0. Those use only the residual arcs of reduced cost
    0, so an arc can change exactly if it lies in a strong component of these.
    """
    moves = residual(net, flow)
    cost = arc_costs(net)[moves.arc] * moves.sign
    is_tight = potential[moves.tail] + cost == potential[moves.head]
    ends = moves.tail[is_tight], moves.head[is_tight]
    nodes = len(potential)
    tight_graph = coo_array((np.ones(is_tight.sum()), ends), shape=(nodes, nodes))
    _, component = csgraph.connected_components(tight_graph, connection="strong")
    is_on_cycle = is_tight & (component[moves.tail] == component[moves.head])
    can_change = np.zeros(len(flow), bool)
    can_change[moves.arc[is_on_cycle]] = True
    return can_change
