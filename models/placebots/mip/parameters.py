"""What a user may set in a search. This module is light: it loads no solver."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    cuts: frozenset[str] | None = None  # the names of the families to use; None for all
    heuristics: frozenset[str] | None = None
    nodes: int | None = None  # beyond the roots
    bare: bool = False  # no first bounds, and no family or heuristic that is not named

    def uses_family(self, name: str) -> bool:
        return self._uses(self.cuts, name)

    def uses_heuristic(self, name: str) -> bool:
        return self._uses(self.heuristics, name)

    def _uses(self, named: Iterable[str] | None, name: str) -> bool:
        return not self.bare if named is None else name in named
