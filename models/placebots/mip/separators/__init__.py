"""The families of cuts. A new one is a function from a `Query` to `Cuts`, and a row here."""

from placebots.mip.separation import Family, When
from placebots.mip.separators.clique import cliques
from placebots.mip.separators.lines import lines
from placebots.mip.separators.rectangles import rectangles
from placebots.mip.separators.tiles import tiles
from placebots.mip.separators.zerohalf import halves

FAMILIES = {
    "cliques": Family(cliques),
    "rectangles": Family(rectangles, needs_vertex=False),
    "lines": Family(lines, needs_vertex=False),
    "halves": Family(halves),
    "tiles": Family(tiles, When.STALLED, needs_vertex=False),
}
