"""Sub-MIPs: prove or refute an inequality by a tree on a small subproblem."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from placebots.arrays import Array, Matrix
from placebots.limits import Limits
from placebots.mip.cutpool import CutPool, SubMipProof, Subproblem, subproblem_of
from placebots.mip.incumbent import Incumbent
from placebots.mip.parameters import SUBMIP, Parameters
from placebots.mip.separation import Separator
from placebots.mip.system import NO_PLACEMENT, Bound, System
from placebots.mip.tree import Tree


def solve_submip(
    name: str,
    pool: CutPool,
    sub: Subproblem,
    limits: Limits,
    separators: Mapping[str, Separator],
    target: Bound = NO_PLACEMENT,
    give_up_at: float = math.inf,
    max_nodes: int = SUBMIP.max_nodes,
    max_work: float = math.inf,
) -> SubMipProof:
    """Bound the subproblem's objective as far as the limits allow, but not below `target`.

    It stops once it has a solution of value `give_up_at`. Equal subproblems are solved once. `name`
    is the separator's, for the certificate.
    """
    key = _digest(sub.system), target, max_nodes, max_work
    solved = pool.system.once(_solved)
    known, gave_up_at = solved.get(key, (None, math.inf))
    if known is None or gave_up_at < give_up_at:
        own = Limits(limits.deadline, max_nodes)
        incumbent = Incumbent(sub.system, Parameters(), own, 0)
        if target == NO_PLACEMENT:
            incumbent.improve(
                SUBMIP.heuristic_work * sub.system.cells, math.ceil(min(give_up_at, 2**62))
            )
        tree = Tree(incumbent, separators, own, objective_limit=target)
        while tree.can_continue and tree.incumbent.value < give_up_at and own.work < max_work:
            tree.process_node()
        limits.work += own.work
        if name == USER_CUT:  # or else a user's row could hide a whole search
            limits.nodes += own.nodes
        known = SubMipProof(name, sub, tree.proof(), tree.terms)
        gave_up = tree.can_continue and tree.incumbent.value >= give_up_at
        if not own.is_out_of_time:
            solved[key] = known, tree.incumbent.value if gave_up else math.inf
    return replace(known, separator=name, sub=sub)


def subproblem_around(pool: CutPool, variables: Array, coefficients: Array) -> Subproblem:
    """The relaxation on these variables, with these objective coefficients."""
    order = np.argsort(variables)
    rows = rows_around(pool.system, variables)
    return subproblem_of(pool, rows, variables[order], coefficients[order])


def rows_around(system: System, variables: Array) -> Array:
    """The rows that hold one of these variables, and stay valid if all others are dropped."""
    is_outside = np.ones(system.variables)
    is_outside[variables] = 0
    outside, inside = system.with_sums(is_outside), system.with_sums(1 - is_outside)
    lowering, sizes = system.once(_signs)
    return np.flatnonzero((lowering @ outside == 0) & (sizes @ inside > 0))


def _signs(system: System) -> tuple[Matrix, Matrix]:
    return (system.matrix < 0).astype(float), abs(system.matrix).astype(float)


def _solved(system: System) -> dict[object, tuple[SubMipProof, Bound]]:
    return {}


def _digest(system: System) -> bytes:
    matrix, blocks = system.matrix, system.blocks
    arrays = matrix.indptr, matrix.indices, matrix.data, blocks.indptr, blocks.indices
    numbers = system.objective, system.pinned, system.rhs, system.block_row, *arrays
    return blake2b(repr([each.tolist() for each in numbers]).encode()).digest()


USER_CUT = "own"  # the separator's name in a certificate


class Inequality(NamedTuple):
    variables: Array
    coefficients: Array
    rhs: int

    def is_violated_by(self, point: Array) -> bool:
        return bool(self.coefficients @ point[self.variables] > self.rhs)


def prove_or_refute(
    pool: CutPool,
    row: Inequality,
    legal: Array | None,
    limits: Limits,
    nodes: int,
    separators: Mapping[str, Separator],
) -> SubMipProof | Array | None:
    """A proof of the row, a feasible point that violates it, or None if undecided.

    It solves sub-MIPs on growing neighbourhoods. `legal` is any feasible point: a counterexample is
    sought by changing it within the neighbourhood.
    """
    system = pool.system
    objective = np.zeros(system.variables, np.int64)
    objective[row.variables] = row.coefficients
    start = system.pinned.astype(np.int64) if legal is None else legal

    def allowed(nodes: int) -> int:
        return int(min(nodes, limits.max_nodes - limits.nodes))

    def search(sub: Subproblem) -> SubMipProof:
        # An implied variable may have a negative coefficient here, so it is free too.
        sub = sub._replace(system=replace(sub.system, cells=sub.system.variables))
        most = int(nodes * min(1, SUBMIP.usual_nonzeros / (1 + sub.system.matrix.nnz)))
        solve = partial(
            solve_submip, USER_CUT, pool, sub, limits, target=row.rhs, give_up_at=row.rhs + 1
        )
        # Branching alone settles most rows, in a fifth of the time that separation takes.
        lemma = solve({}, max_nodes=allowed(min(most, SUBMIP.nodes_without_cuts)))
        if lemma.proof.bound <= row.rhs or _is_beaten(lemma, row.rhs):
            return lemma
        return solve(separators, max_nodes=allowed(most + 1))

    def counterexample(lemma: SubMipProof) -> Array | None:
        if lemma.proof.point is None:
            return None
        changed = start.copy()
        changed[lemma.sub.columns] = lemma.proof.point
        point = system.complete(changed[: system.cells])
        return point if point is not None and row.is_violated_by(point) else None

    for widenings, variables in enumerate(_neighbourhoods(system, np.sort(row.variables))):
        if widenings and legal is not None:
            point = counterexample(search(_all_else_fixed(pool, variables, objective, legal)))
            if point is not None:
                return point
        lemma = search(subproblem_around(pool, variables, objective[variables]))
        if lemma.proof.bound <= row.rhs:
            return lemma
        if not _is_beaten(lemma, row.rhs):
            return None  # the nodes ran out, and a wider sub-MIP would need more
        if (point := counterexample(lemma)) is not None:
            return point
    return None


def _is_beaten(lemma: SubMipProof, rhs: int) -> bool:
    return lemma.proof.point is not None and lemma.sub.system.value(lemma.proof.point) > rhs


def _neighbourhoods(system: System, variables: Array) -> Iterator[Array]:
    """Each adds the pinned variables of the last one's rows, and those that can satisfy them."""
    yield variables
    lowering, sizes = system.once(_signs)
    for _ in range(SUBMIP.max_widenings):
        rows = _rows_at(system, variables).astype(float)
        is_new = _on_variables(system, rows @ lowering) > 0
        is_new |= system.pinned & (_on_variables(system, rows @ sizes) > 0)
        wider = np.union1d(variables, np.flatnonzero(is_new))
        if not len(variables) < len(wider) <= SUBMIP.max_variables:
            break
        variables = wider
        yield variables
    if len(variables) < system.variables <= SUBMIP.max_variables:
        yield np.arange(system.variables)


def _all_else_fixed(pool: CutPool, variables: Array, objective: Array, point: Array) -> Subproblem:
    system = pool.system
    rows = np.flatnonzero(_rows_at(system, variables))
    sub = subproblem_of(pool, rows, variables, objective[variables])
    outside = point.copy()
    outside[variables] = 0
    rhs = (system.rhs - system.matrix @ system.with_sums(outside))[rows]
    return sub._replace(system=replace(sub.system, rhs=rhs))


def _rows_at(system: System, variables: Array) -> Array:
    """Whether each row has one of the variables."""
    is_inside = np.bincount(variables, minlength=system.variables)
    touches: Array = system.once(_signs)[1] @ system.with_sums(is_inside) > 0
    return touches


def _on_variables(system: System, amounts: Array) -> Array:
    """Pass the amount of each sum on to its variables."""
    own: Array = amounts[: system.variables]
    return own + amounts[system.variables :] @ system.blocks if system.sums else own
