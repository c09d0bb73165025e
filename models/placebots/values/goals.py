"""The table of goals: what each asks of a placement."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Goal:
    """A cell is watched if a robot holds it or hits it."""

    minimises: bool = False
    forbids_hits: bool = False
    watches_every_cell: bool = False
    counts_watched_cells: bool = False  # and not the robots

    @property
    def needs_watchers(self) -> bool:
        """Its rows ask which robots watch a cell."""
        return self.watches_every_cell or self.counts_watched_cells

    @property
    def sense(self) -> int:
        """The factor that turns a value into one to maximise."""
        return -1 if self.minimises else 1


GOALS = {
    "most": Goal(forbids_hits=True),
    "guard": Goal(minimises=True, forbids_hits=True, watches_every_cell=True),
    "dominate": Goal(minimises=True, watches_every_cell=True),
    "cover": Goal(counts_watched_cells=True),
}
