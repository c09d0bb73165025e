"""Branch and bound on the block model, keeping the prices at every node as the proof."""

import heapq
import time
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from placebots.prover import Proof
from placebots.prover.relaxation import Priced, Relaxation
from placebots.reduction.network import Array
from placebots.reduction.problem import Problem, gains
from placebots.values.board import Cells

FRACTIONAL = 1e-6
# What the verifier needs per term of a leaf; the search stops early enough to leave it that.
CHECK_SECONDS = 1e-7


@dataclass(slots=True)
class Node:
    """Until it is solved, a node has its parent's prices, which hold for it too."""

    fixed: dict[int, int]
    bound: int
    rows: Array
    prices: Array
    split: int = -1
    children: tuple["Node", ...] = ()


class Pseudocosts:
    """How far the LP's value has fallen, per unit, when a cell was emptied or filled."""

    def __init__(self, cells: int) -> None:
        self.total, self.times = np.zeros((2, cells)), np.zeros((2, cells))

    def record(self, cell: int, robot: int, before: Priced, after: Priced) -> None:
        moved = max(abs(robot - before.point[cell]), FRACTIONAL)
        self.total[robot, cell] += max(before.objective - after.objective, 0) / moved
        self.times[robot, cell] += 1

    def scores(self, point: Array) -> Array:
        mean = (self.total.sum(1, keepdims=True) + 1e-3) / (self.times.sum(1, keepdims=True) + 1e-3)
        rate = np.where(self.times > 0, self.total / self.times.clip(1), mean).clip(1e-6)
        scores: Array = rate[0] * point * rate[1] * (1 - point)
        return scores


def find_tree(problem: Problem, placement: Cells | None, deadline: float) -> Proof:
    """Search until `placement` is proved best, a better one turns up, or time is out."""
    lp, number = Relaxation(problem), {cell: at for at, cell in enumerate(problem.cells)}
    held = None if placement is None else int(lp.gains[[number[c] for c in placement]].sum())
    nothing = np.zeros(0, np.int64)
    root = Node(lp.pins, lp.bound(np.zeros(len(lp.limits), np.int64), lp.pins), nothing, nothing)
    costs, order, rival, checking = Pseudocosts(len(number)), count(), None, 0.0
    lengths = np.diff(lp.matrix.indptr) + 8
    # Weakest bound first, so that a search cut short has proved the most; then newest first.
    heap: list[tuple[int, int, Node, Priced | None, int]] = [(-root.bound, 0, root, None, -1)]
    stuck = []
    while heap and rival is None and (held is None or heap[0][2].bound > held):
        seconds = deadline - time.monotonic() - checking
        if seconds <= 0 and heap[0][2] is not root:
            break
        _, _, node, before, cell = heapq.heappop(heap)
        if (priced := lp.solve(node.fixed, max(seconds, 0.2))) is None:
            stuck.append(node.bound)
            continue
        if before is not None:
            costs.record(cell, node.fixed[cell], before, priced)
        if priced.bound <= node.bound:
            node.bound, node.rows, node.prices = priced.bound, priced.rows, priced.prices
        checking += CHECK_SECONDS * (lengths[node.rows].sum() + len(number)) / 2
        if held is not None and node.bound <= held:
            continue
        fractional = np.minimum(priced.point, 1 - priced.point) > FRACTIONAL
        if not fractional.any() or next(order) % 16 == 0:
            rounded = _rounded(lp, priced.point)
            if rounded is not None and (held is None or lp.gains[rounded].sum() > held):
                rival = Cells.of((problem.cells[at] for at in rounded), problem.board.cols)
        scores = np.where(fractional, costs.scores(priced.point), -priced.point)
        scores[list(node.fixed)] = -np.inf
        if rival is not None or len(node.fixed) == len(number):
            stuck.append(node.bound)
            continue
        node.split = int(scores.argmax())
        node.children = tuple(
            Node(node.fixed | {node.split: robot}, node.bound, node.rows, node.prices)
            for robot in (0, 1)
        )
        node.fixed = {}
        for child in node.children:
            heapq.heappush(heap, (-child.bound, -next(order), child, priced, node.split))
    proved = max([*stuck, *(entry[2].bound for entry in heap), *([] if held is None else [held])])
    return Proof(_certificate(problem, lp, root, proved), rival)


def _rounded(lp: Relaxation, point: Array) -> list[int] | None:
    """Take cells greedily in the LP's order of preference. None if some cell is left unguarded."""
    load, chosen, ends = np.zeros(len(lp.limits), np.int64), [], lp.columns.indptr
    for cell in sorted(range(len(point)), key=lambda c: (c not in lp.pins, -point[c])):
        rows = lp.columns.indices[ends[cell] : ends[cell + 1]]
        blocks = rows[rows < lp.block_rows]
        useful = lp.gains[cell] > 0 or cell in lp.pins or len(blocks) < len(rows)
        if useful and (load[blocks] < lp.limits[blocks]).all():
            load[rows] += lp.columns.data[ends[cell] : ends[cell + 1]]
            chosen.append(cell)
    return chosen if (load <= lp.limits).all() else None


def _certificate(problem: Problem, lp: Relaxation, root: Node, proved: int) -> dict[str, Any]:
    """The tree in preorder, cut off wherever a node's own prices reach the proved bound."""
    unit = abs(gains(problem)[1])
    nodes: list[dict[str, Any]] = []
    used: dict[int, int] = {}
    stack = [root]
    while stack:
        node = stack.pop()
        if node.children and node.bound > proved:
            nodes.append({"split": list(problem.cells[node.split])})
            stack += reversed(node.children)
        else:
            pairs = zip(node.rows.tolist(), node.prices.tolist(), strict=True)
            prices = [[used.setdefault(r, len(used)), p * unit.numerator] for r, p in pairs]
            nodes.append({"prices": prices})
    return {
        "kind": "tree",
        "denominator": lp.denominator * unit.denominator,
        "rows": [lp.names[row] for row in used],
        "nodes": nodes,
    }
