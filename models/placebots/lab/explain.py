"""The reduction worked through on one map."""

from dataclasses import dataclass, field
from typing import Any

from placebots.algorithms.kuhn import augmenting_paths
from placebots.compiled import expect, filled
from placebots.formats.text import StrPath, save, suffix
from placebots.lab.lesson import lesson
from placebots.lab.usage import usage
from placebots.reduction import naming
from placebots.reduction.problem import Problem
from placebots.reduction.structure import Shape
from placebots.solving.solve import solve
from placebots.values.board import Board, Cell
from placebots.values.errors import InputError
from placebots.values.result import Result
from placebots.values.rules import Rules, checked_rules
from placebots.values.status import Status

MAX_CELLS = 250_000
MAX_PATH_CELLS = 500_000  # Kuhn's paths on a large map would fill gigabytes
PICTURES = (".svg", ".png", ".pdf")


@dataclass(frozen=True)
class Explanation:
    """`print` it for the text, `save` the figure, or show it in a notebook.

    A path lists its cells: a robot is put on the first, taken from the second, and so on.
    `paths` is None beyond matching, and `usage` beyond flow.
    """

    result: Result
    problem: Problem = field(repr=False)
    paths: tuple[tuple[Cell, ...], ...] | None = field(repr=False)
    usage: tuple[str, ...] | None

    def __str__(self) -> str:
        return lesson(self.problem, self.result, self.paths, self.usage)

    def to_dict(self, case: int = 1) -> dict[str, Any]:
        """A saved result, with the blocks, paths and usage added."""
        named = zip(naming.labels(self.problem), self.problem.blocks, strict=True)
        return self.result.to_dict(case) | {
            "blocks": [
                {"name": name, "direction": block.direction, "cells": [list(c) for c in block]}
                for name, block in named
            ],
            "paths": None if self.paths is None else [[list(c) for c in p] for p in self.paths],
            "usage": None if self.usage is None else list(self.usage),
        }

    def save(self, path: StrPath) -> None:
        save(path, self._picture(suffix(path, PICTURES)))

    def _repr_png_(self) -> bytes:
        return self._picture(".png")

    def _picture(self, kind: str) -> bytes:
        from placebots.draw.figure import figure

        return figure(self.problem, self.result, kind)


def explain(
    board: Board, *, rules: Rules | None = None, time_limit: float | None = None
) -> Explanation:
    """Solve by Kuhn's augmenting paths, or else by the fastest method, and keep the steps."""
    rules = checked_rules(rules, board)
    if (cells := len(board.cells)) > MAX_CELLS:
        raise InputError(f"the map has {cells:,} cells, and explain's limit is {MAX_CELLS:,}")
    expect(10 * cells)  # Kuhn's searches cross the map many times
    problem = Problem(board, rules)
    matching = Shape.MATCHING in problem.structure
    result = solve(board, "kuhn" if matching else None, rules=rules, time_limit=time_limit)
    if result.status != Status.OPTIMAL or Shape.FLOW not in problem.structure:
        return Explanation(result, problem, None, None)
    paths = _paths(problem) if matching else None
    return Explanation(result, problem, paths, usage(problem))


def _paths(problem: Problem) -> tuple[tuple[Cell, ...], ...]:
    graph, robot_in = problem.free_graph, dict[int, int]()
    targets, cells = graph.target.tolist(), graph.cell.tolist()
    paths, room = [], MAX_PATH_CELLS
    for edges in augmenting_paths(graph, filled(graph.rights, -1)):
        if (room := room - 2 * len(edges)) < 0:
            break
        path = []
        for edge in edges.tolist():
            path += [cells[edge], robot_in.get(targets[edge], -1)]
            robot_in[targets[edge]] = cells[edge]
        paths.append(tuple(divmod(at, problem.board.cols) for at in path[:-1]))
    return tuple(paths)
