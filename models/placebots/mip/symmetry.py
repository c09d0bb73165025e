"""The symmetries of a system: permutations of its variables that keep its rows and objective.

Generators are found as nauty finds them, by colour refinement and individualisation. Rows that
allow one of their variables count only as the pairs that they forbid, since a graph's cliques need
not be chosen symmetrically.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from placebots.arrays import Array, Matrix
from placebots.mip.cutpool import Branch, Mirror
from placebots.mip.lp.safe_bounds import Domain
from placebots.mip.parameters import SYMMETRY
from placebots.mip.system import System


class Group(NamedTuple):
    """All elements, or those with the shortest words in the generators. The first is the identity.

    Element e is `generators[first[e]]`, followed by the element `rest[e]`.
    """

    generators: Array
    images: Array  # for each variable, where each element takes it
    first: Array
    rest: Array
    work: float = 0.0  # that it took to find

    def word(self, element: int) -> Iterator[Array]:
        while element:
            yield self.generators[self.first[element]]
            element = self.rest[element]


def trivial_group(count: int) -> Group:
    nothing = np.zeros(1, np.int64)
    identity = np.arange(count, dtype=np.int16)[:, None]
    return Group(np.zeros((0, count), np.int64), identity, nothing, nothing)


def group_of(system: System, robots: int) -> Group:
    """The symmetries that also keep the first `robots` variables among themselves."""
    count, lengths = system.variables, np.diff(system.blocks.indptr).astype(np.int64)
    nonzeros = system.with_sums(np.ones(count))[system.matrix.indices].sum() + lengths @ lengths
    if count > SYMMETRY.max_variables or nonzeros > SYMMETRY.max_nonzeros:
        return trivial_group(count)
    search = _AutomorphismSearch(system, robots)
    generators, base = search.generators, search.base
    most = SYMMETRY.elements_per_orbit * np.bincount(search.orbit).max()
    most = min(most, SYMMETRY.max_entries // count)
    _, identity, first, rest, _ = trivial_group(count)
    layers = [identity.T]
    labels = np.random.default_rng(0).integers(2**50, size=len(base))
    known = layers[0][:, base] @ labels  # an element is known by where it takes the base
    while len(last := layers[-1]) and len(generators) and len(layers) <= SYMMETRY.max_word:
        hashes = (last[:, generators[:, base]] @ labels).ravel()
        distinct = np.unique(np.concatenate([known, hashes]), return_index=True)[1] - len(known)
        new = distinct[distinct >= 0]
        new = np.sort(new)[: most - len(known)]
        new = new[np.argsort(new % len(generators), kind="stable")]
        parents, letters = np.divmod(new, len(generators))
        products = [last[parents[letters == at]].take(g, 1) for at, g in enumerate(generators)]
        layers.append(np.concatenate(products))
        first, rest = np.append(first, letters), np.append(rest, parents + len(known) - len(last))
        known = np.append(known, hashes[new])
    images = np.concatenate([layer.T for layer in layers], 1, np.empty((count, len(known)), "i2"))
    return Group(generators, images, first, rest, search.work + 6e-9 * images.size)


def plain_rows(system: System) -> tuple[Matrix, Array]:
    """The rows over the variables alone, and whether each allows one of its variables."""
    matrix = system.expand_sums(system.matrix).copy()
    matrix.eliminate_zeros()
    return matrix, (system.rhs == 1) & ((matrix == 1).sum(axis=1) == np.diff(matrix.indptr))


def _hashed(numbers: Array) -> Array:
    """By SplitMix64. Integers wrap around."""
    bits = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits.view(np.int64)


class _AutomorphismSearch:
    """A colouring is a hash for each variable. If the work runs out, it has found a subgroup."""

    def __init__(self, system: System, robots: int) -> None:
        matrix, is_pairs = system.once(plain_rows)
        self._conflicts = (matrix[is_pairs].T @ matrix[is_pairs]).sign().tocsr()
        self._rows, self._rhs = matrix[~is_pairs], _hashed(_hashed(system.rhs[~is_pairs]))
        self._columns = self._rows.T.tocsr()
        self.orbit = np.arange(system.variables)  # the least variable of each one's
        kinds = np.searchsorted([robots, system.cells], self.orbit, "right")
        ranks = np.unique(system.objective, return_inverse=True)[1]
        self._colours = 6 * ranks + 2 * kinds + system.pinned
        self.work = 1e-3
        # Variables that only the identity fixes, and the colouring before and after each.
        self.base: list[int] = []
        self._path = [self._refined(self._colours)]
        while self.work < SYMMETRY.max_work:
            _, members, sizes = np.unique(self._path[-1], return_index=True, return_counts=True)
            if sizes.max() == 1:
                break
            self.base.append(int(members[sizes == sizes.max()].min()))
            self._path.append(self._refined(self._path[-1], self.base[-1]))
        self.generators = np.zeros((0, system.variables), np.int64)
        for depth in reversed(range(len(self.base))):
            self._complete_orbit(depth)

    def _round(self, colours: Array) -> Array:
        self.work += 6e-5 + 1e-9 * (2 * self._rows.nnz + self._conflicts.nnz)
        own = _hashed(colours)
        rows = _hashed(self._rows @ own + self._rhs)
        refined: Array = _hashed(self._conflicts @ own + colours) + self._columns @ rows
        return refined

    def _refined(self, colours: Array, singled_out: int = -1) -> Array:
        colours, before = colours + (np.arange(len(colours)) == singled_out), 0
        while (classes := int(np.count_nonzero(np.diff(np.sort(colours)))) + 1) > before:
            colours, before = self._round(colours), classes
        return colours

    def _alike(self, colours: Array, depth: int) -> Iterator[int]:
        """The variables that may stand for this one of the base."""
        for variable in np.flatnonzero(colours == self._path[depth][self.base[depth]]).tolist():
            if self.work < SYMMETRY.max_work:
                yield variable

    def _complete_orbit(self, depth: int) -> None:
        """Find the symmetries that move this variable of the base, and fix those before it."""
        tried = [self.base[depth]]
        for variable in self._alike(self._path[depth], depth):
            if self.orbit[variable] not in self.orbit[tried]:
                tried.append(variable)
                if (image := self._extended(self._path[depth], depth, variable)) is not None:
                    self.generators = np.vstack([self.generators, image])
                    while ((least := self.orbit[self.generators].min(axis=0)) < self.orbit).any():
                        self.orbit = np.minimum(self.orbit, least)

    def _extended(self, colours: Array, depth: int, variable: int) -> Array | None:
        """A symmetry that takes the path's colours to these, and the base's variable to this."""
        colours, wanted = self._refined(colours, variable), self._path[depth + 1]
        if colours.sum() != wanted.sum():
            return None
        image = np.empty(len(colours), np.int64)
        image[np.argsort(wanted, kind="stable")] = np.argsort(colours, kind="stable")
        # With a colour of its own for each variable, one round tells all about its rows.
        is_kept = self._round(image) == self._round(np.arange(len(image)))[image]
        if is_kept.all() and (self._colours[image] == self._colours).all():
            return image
        for other in self._alike(colours, depth + 1) if depth + 1 < len(self.base) else ():
            if (found := self._extended(colours, depth + 1, other)) is not None:
                return found
        return None


def mirrored_branchings(
    system: System, group: Group, path: Sequence[tuple[Branch | None, int]], domain: Domain
) -> Iterator[tuple[Branch, Mirror]]:
    """Orbital fixing: branchings whose upper side mirrors one that the path has passed by.

    The path has None for a branching that needs no mirror.
    """
    labels, hashes, columns = system.once(_hashes_of_columns)
    elements, upper = np.arange(1, len(group.first)), domain.upper.copy()
    for depth, (branch, side) in enumerate(path):
        if branch is None or not len(elements):
            continue
        images = labels[group.images[branch.variables[:, None], elements]].sum(axis=0)
        places = np.searchsorted(hashes, images).clip(max=len(hashes) - 1)
        is_column, images = hashes[places] == images, columns[places]
        if side:
            elements = elements[is_column & (domain.lower[images] > branch.at)]
            continue
        is_new = is_column & (upper[images] > branch.at)
        images, places = np.unique(images[is_new], return_index=True)
        upper[images] = branch.at
        for column, element in zip(images.tolist(), elements[is_new][places].tolist(), strict=True):
            variables = group.images[branch.variables, element].astype(np.int64)
            yield Branch(variables, branch.at, column), Mirror([*group.word(element)], depth)


def _hashes_of_columns(system: System) -> tuple[Array, Array, Array]:
    """A label for each variable; the sorted totals of those, and the column that has each."""
    labels = np.random.default_rng(0).integers(2**50, size=system.variables)
    return labels, *np.unique(system.with_sums(labels), return_index=True)
