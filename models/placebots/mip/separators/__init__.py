"""The families of cuts. A new one is a function from a `Query` to `Cuts`, and a row here."""

from placebots.mip.separation import Separator, When
from placebots.mip.separators.clique import cliques
from placebots.mip.separators.lines import lines
from placebots.mip.separators.rectangles import rectangles
from placebots.mip.separators.tiles import tiles
from placebots.mip.separators.zerohalf import halves

SEPARATORS = {
    "cliques": Separator(cliques),
    "rectangles": Separator(rectangles, needs_vertex=False),
    "lines": Separator(lines, needs_vertex=False),
    "halves": Separator(halves),
    "tiles": Separator(tiles, When.STALLED, needs_vertex=False),
}
