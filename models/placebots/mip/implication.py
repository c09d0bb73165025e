"""Deciding any inequality: ever wider pieces around it are searched for a proof or a point."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from placebots.arrays import Array, Matrix
from placebots.limits import Limits
from placebots.mip.components import piece_of
from placebots.mip.cutpool import CutPool
from placebots.mip.proof import Piece, Searched
from placebots.mip.separation import When
from placebots.mip.separators import SEPARATORS
from placebots.mip.submip import bound_piece, piece_around
from placebots.mip.system import System

FAMILY = "own"
MOST_WIDENINGS = 3
MOST_VARIABLES = 2_000  # of a widened piece
FEW_NODES = 60
USUAL_NONZEROS = 2_000  # a piece with more gets fewer nodes


class Inequality(NamedTuple):
    variables: Array
    coefficients: Array
    limit: int

    def is_violated_by(self, point: Array) -> bool:
        return bool(self.coefficients @ point[self.variables] > self.limit)


def decide(
    pool: CutPool, row: Inequality, legal: Array | None, limits: Limits, nodes: int
) -> Searched | Array | None:
    """A lemma that proves the row, a legal point that violates it, or None.

    `legal` is any legal point. A small piece of it is changed to find the other.
    """
    system = pool.system
    gains = np.zeros(system.variables, np.int64)
    gains[row.variables] = row.coefficients
    start = system.pinned.astype(np.int64) if legal is None else legal

    def search(piece: Piece) -> Searched:
        return _searched(pool, piece, row.limit, limits, nodes)

    def against(lemma: Searched) -> Array | None:
        if lemma.state.point is None:
            return None
        changed = start.copy()
        changed[lemma.piece.columns] = lemma.state.point
        point = system.completed(changed[: system.cells])
        return point if point is not None and row.is_violated_by(point) else None

    for widenings, variables in enumerate(_ever_wider(system, np.sort(row.variables))):
        if widenings and legal is not None:
            point = against(search(_all_else_fixed(pool, variables, gains, legal)))
            if point is not None:
                return point
        lemma = search(piece_around(pool, variables, gains[variables]))
        if lemma.state.bound <= row.limit:
            return lemma
        if not _is_beaten(lemma, row.limit):
            return None  # the nodes ran out, and a wider piece would need more
        if (point := against(lemma)) is not None:
            return point
    return None


def _searched(pool: CutPool, piece: Piece, limit: int, limits: Limits, nodes: int) -> Searched:
    """Splits alone settle most rows, in a fifth of the time that looking for cuts takes."""
    # A variable that follows from the robots may have a loss here, so it is free too.
    piece = piece._replace(system=replace(piece.system, cells=piece.system.variables))
    most = int(nodes * min(1, USUAL_NONZEROS / (1 + piece.system.matrix.nnz)))
    lemma = bound_piece(FAMILY, pool, piece, limits, {}, limit, limit + 1, min(most, FEW_NODES))
    if lemma.state.bound <= limit or _is_beaten(lemma, limit):
        return lemma
    families = {name: each for name, each in SEPARATORS.items() if each.when < When.STALLED}
    return bound_piece(FAMILY, pool, piece, limits, families, limit, limit + 1, most + 1)


def _is_beaten(lemma: Searched, limit: int) -> bool:
    return lemma.state.point is not None and lemma.piece.system.value(lemma.state.point) > limit


def _ever_wider(system: System, variables: Array) -> Iterator[Array]:
    """Add the pinned variables of the rows at hand, and those that could satisfy them."""
    yield variables
    sizes, lowering = system.once(_patterns)
    for _ in range(MOST_WIDENINGS):
        rows = _rows_at(system, variables).astype(float)
        is_new = _on_variables(system, rows @ lowering) > 0
        is_new |= system.pinned & (_on_variables(system, rows @ sizes) > 0)
        wider = np.union1d(variables, np.flatnonzero(is_new))
        if not len(variables) < len(wider) <= MOST_VARIABLES:
            break
        variables = wider
        yield variables
    if len(variables) < system.variables <= MOST_VARIABLES:
        yield np.arange(system.variables)


def _all_else_fixed(pool: CutPool, variables: Array, gains: Array, point: Array) -> Piece:
    system = pool.system
    rows = np.flatnonzero(_rows_at(system, variables))
    piece = piece_of(pool, rows, variables, gains[variables])
    outside = point.copy()
    outside[variables] = 0
    rhs = (system.rhs - system.matrix @ system.with_sums(outside))[rows]
    return piece._replace(system=replace(piece.system, rhs=rhs))


def _patterns(system: System) -> tuple[Matrix, Matrix]:
    return abs(system.matrix).astype(float), (system.matrix < 0).astype(float)


def _rows_at(system: System, variables: Array) -> Array:
    """Whether each row has one of the variables."""
    is_inside = np.bincount(variables, minlength=system.variables)
    touches: Array = system.once(_patterns)[0] @ system.with_sums(is_inside) > 0
    return touches


def _on_variables(system: System, amounts: Array) -> Array:
    """The amount of each sum goes to its variables."""
    own: Array = amounts[: system.variables]
    return own + amounts[system.variables :] @ system.blocks if system.sums else own
