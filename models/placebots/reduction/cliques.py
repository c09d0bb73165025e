"""Maximal cliques of the conflict graph: all of them, or enough to hold every pair."""

from collections.abc import Mapping, Sequence

from placebots.values.board import Cell


def maximal_cliques(conflicts: Mapping[Cell, Sequence[Cell]]) -> tuple[tuple[Cell, ...], ...]:
    """By Bron and Kerbosch's search with a pivot."""
    seen_by = {cell: set(others) for cell, others in conflicts.items()}
    found = []
    # A clique so far, the cells that may still join it, and those whose cliques are all found.
    stack: list[tuple[list[Cell], set[Cell], set[Cell]]] = []
    for cell, others in seen_by.items():
        later = {other for other in others if other > cell}
        stack.append(([cell], later, others - later))
        while stack:
            clique, joining, done = stack.pop()
            if not joining:
                if not done and len(clique) > 1:
                    found.append(tuple(sorted(clique)))
                continue
            pivot = _pivot(seen_by, joining, done)
            for member in joining - seen_by[pivot]:
                stack.append(([*clique, member], joining & seen_by[member], done & seen_by[member]))
                joining.remove(member)
                done.add(member)
    return tuple(sorted(found))


def _pivot(seen_by: Mapping[Cell, set[Cell]], joining: set[Cell], done: set[Cell]) -> Cell:
    """A cell that sees many of `joining`. On a long line the first one tried sees them all."""
    best = next(iter(joining))
    most = -1
    for cell in [*done, *joining]:
        count = len(joining & seen_by[cell])
        if count > most:
            best = cell
            most = count
        if most >= len(joining) - 1:
            break
    return best


def covering_cliques(seen_by: Mapping[int, set[int]]) -> list[list[int]]:
    """Each cell, and each two that see each other, lie in one of these. A cell sees itself."""
    unjoined = {cell: set(seen) for cell, seen in seen_by.items()}
    found = []
    for cell, partners in unjoined.items():
        while partners:
            clique = [cell]
            joining = seen_by[cell] - {cell}
            for member in [*sorted(partners, reverse=True), *sorted(joining)]:
                if member in joining:
                    clique.append(member)
                    joining &= seen_by[member]
                    joining.remove(member)
            for member in clique:
                unjoined[member].difference_update(clique)
            found.append(sorted(clique))
    return found
