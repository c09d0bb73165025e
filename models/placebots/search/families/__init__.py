"""The families of cuts. A new one is a function from a `Query` to `Cuts`, and a row here."""

from placebots.search.families.cliques import cliques
from placebots.search.families.halves import halves
from placebots.search.families.lines import lines
from placebots.search.families.rectangles import rectangles
from placebots.search.families.tiles import tiles
from placebots.search.separation import Family, When

FAMILIES = {
    "cliques": Family(cliques),
    "rectangles": Family(rectangles, needs_vertex=False),
    "lines": Family(lines, needs_vertex=False),
    "halves": Family(halves),
    "tiles": Family(tiles, When.STALLED, needs_vertex=False),
}
