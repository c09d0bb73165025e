"""Local lemmas: an inequality on a small piece of the system, proved by a tree of its own."""

import math
from collections.abc import Mapping
from dataclasses import replace
from hashlib import blake2b

import numpy as np

from placebots.arrays import Array
from placebots.limits import Limits
from placebots.mip.components import piece_of
from placebots.mip.cutpool import CutPool
from placebots.mip.incumbent import Incumbent
from placebots.mip.parameters import Parameters
from placebots.mip.proof import Piece, Searched
from placebots.mip.separation import Separator
from placebots.mip.system import NO_PLACEMENT, Bound, System
from placebots.mip.tree import Tree

MOST_NODES = 2000
FIRST_LOOK = 1e-5  # work of local search, for each cell


def bound_piece(
    family: str,
    pool: CutPool,
    piece: Piece,
    limits: Limits,
    families: Mapping[str, Separator],
    claimed: Bound = NO_PLACEMENT,
    futile: float = math.inf,
    max_nodes: int = MOST_NODES,
    most_work: float = math.inf,
) -> Searched:
    """Bound the piece's gains as low as the nodes allow, but no lower than `claimed`.

    It gives up once it has a point with a gain of `futile`. Equal pieces are searched once.
    """
    key = _digest(piece.system), claimed, max_nodes, most_work
    searched = pool.system.once(_searched)
    known, gave_up_at = searched.get(key, (None, math.inf))
    if known is None or gave_up_at < futile:
        own = Limits(limits.deadline, max_nodes)
        incumbent = Incumbent(piece.system, Parameters(), own, 0)
        if claimed == NO_PLACEMENT:
            incumbent.improve(FIRST_LOOK * piece.system.cells, math.ceil(min(futile, 2**62)))
        tree = Tree(incumbent, families, own, floor=claimed)
        while tree.can_go_on and tree.incumbent.value < futile and own.work < most_work:
            tree.step()
        limits.work += own.work
        known = Searched(family, piece, tree.state(), tree.terms)
        gave_up = tree.can_go_on and tree.incumbent.value >= futile
        if not own.is_out_of_time:
            searched[key] = known, tree.incumbent.value if gave_up else math.inf
    return replace(known, family=family, piece=piece)


def piece_around(pool: CutPool, variables: Array, coefficients: Array) -> Piece:
    """The system's rows that bear on these variables even if all others are 0."""
    order = np.argsort(variables)
    rows = rows_around(pool.system, variables)
    return piece_of(pool, rows, variables[order], coefficients[order])


def rows_around(system: System, variables: Array) -> Array:
    is_outside = np.ones(system.variables)
    is_outside[variables] = 0
    outside, inside = system.with_sums(is_outside), system.with_sums(1 - is_outside)
    lowering, sizes = system.once(_signs)
    return np.flatnonzero((lowering @ outside == 0) & (sizes @ inside > 0))


def _signs(system: System) -> tuple[Array, Array]:
    return (system.matrix < 0).astype(float), abs(system.matrix).astype(float)


def _searched(system: System) -> dict[object, tuple[Searched, Bound]]:
    return {}


def _digest(system: System) -> bytes:
    matrix, blocks = system.matrix, system.blocks
    arrays = matrix.indptr, matrix.indices, matrix.data, blocks.indptr, blocks.indices
    numbers = system.gains, system.pinned, system.rhs, system.block_row, *arrays
    return blake2b(repr([each.tolist() for each in numbers]).encode()).digest()
