"""Subtrees as plain values, which can be taken from one tree and grafted onto another."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from placebots.reduction.arrays import Array, Matrix
from placebots.search.nodes import Node
from placebots.search.pool import Cuts, Pool
from placebots.search.proof import Argued, Fork, Given, HalfOf, Origin, Priced, Searched

Path = list[tuple[Fork, int]]  # from the root: each split, and the side of it


class Shoot(NamedTuple):
    """A node without its links. In a list, a fork is followed by its two subtrees."""

    leaf: Priced
    fork: Fork | None = None
    value: float = 0.0
    objective: float = np.inf


def path_to(node: Node) -> Path:
    path = []
    while node.parent is not None and node.parent.fork is not None:
        path.append((node.parent.fork, node.side))
        node = node.parent
    return path[::-1]


def end_of(root: Node, path: Path) -> Node:
    """The node at the path's end. The splits on the way are made if the tree lacks them."""
    node = root
    for fork, side in path:
        node = (node.children or node.split(fork, 0.0))[side]
    return node


def shoots_of(top: Node) -> Iterator[Shoot]:
    stack = [top]
    while stack:
        node = stack.pop()
        yield Shoot(node.leaf, node.fork, node.value, node.objective)
        stack += reversed(node.children)


def graft(top: Node, shoots: Iterable[Shoot]) -> list[Node]:
    """Grow the subtree on a leaf, and give its own leaves."""
    leaves = []
    stack = [top]
    for shoot in shoots:
        node = stack.pop()
        node.leaf, node.objective = shoot.leaf, shoot.objective
        if shoot.fork is None:
            leaves.append(node)
        else:
            stack += reversed(node.split(shoot.fork, shoot.value))
    return leaves


class Parcel(NamedTuple):
    """Some cuts of a pool, with the numbers that they have there."""

    rows: Array
    matrix: Matrix
    limits: Array
    origins: Sequence[Origin]


def cited_cuts(pool: Pool, leaves: Iterable[Priced], first: int) -> Parcel:
    """The cuts from `first` on that the leaves rest on, directly or through others."""
    cited = np.concatenate([np.zeros(0, np.int64), *(leaf.rows for leaf in leaves)])
    unread = np.unique(cited[cited >= first]).tolist()
    origins: dict[int, Origin] = {}
    while unread:
        if (row := unread.pop()) >= first and row not in origins:
            origins[row] = origin = pool.origins[row]
            if isinstance(origin, HalfOf):
                unread += origin.rows.tolist()
            elif isinstance(origin, Searched):
                unread += origin.piece.rows.tolist()
            elif isinstance(origin, Argued):  # its steps, so that the system need not travel too
                origins[row] = Argued(origin.family, partial(list, origin.steps()), origin.terms)
    rows = np.array(sorted(origins), np.int64)
    return Parcel(
        rows, pool.matrix[rows], pool.limits[rows], [origins[row] for row in rows.tolist()]
    )


def unpack(parcel: Parcel, pool: Pool, known: Array) -> Array:
    """Add the cuts. `known` has our numbers for the sender's first rows; the result has all."""
    numbers = np.zeros(max(len(known), parcel.rows.max(initial=-1) + 1), np.int64)
    numbers[: len(known)] = known
    # Several helpers may find one row of the problem.
    named = {origin: row for row, origin in pool.origins.items() if isinstance(origin, Given)}
    held = [named.get(each, -1) if isinstance(each, Given) else -1 for each in parcel.origins]
    numbers[parcel.rows] = held
    new = np.flatnonzero(numbers[parcel.rows] < 0)
    numbers[parcel.rows[new]] = len(pool.limits) + np.arange(len(new))

    def origin(place: int) -> Origin:
        match sent := parcel.origins[place]:
            case HalfOf(rows, uppers):
                return HalfOf(numbers[rows], uppers)
            case Searched(piece=piece):
                return replace(sent, piece=piece._replace(rows=numbers[piece.rows]))
        return sent

    if len(new):
        pool.add(Cuts(parcel.matrix, parcel.limits, origin).only(new))
    return numbers


def renumbered(leaf: Priced, numbers: Array) -> Priced:
    return leaf._replace(rows=numbers[leaf.rows]) if len(leaf.rows) else leaf
