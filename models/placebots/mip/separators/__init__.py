"""The separators. A new one is a function from a `Query` to `Cuts`, and a row of this table."""

from placebots.mip.separation import Separator, When
from placebots.mip.separators.clique import cliques
from placebots.mip.separators.lines import lines
from placebots.mip.separators.rectangles import rectangles
from placebots.mip.separators.tiles import tiles
from placebots.mip.separators.zerohalf import zero_half_cuts

SEPARATORS = {
    "cliques": Separator(cliques, has_kernel=True),
    "rectangles": Separator(rectangles, needs_vertex=False, has_kernel=True),
    "lines": Separator(lines, needs_vertex=False),
    "halves": Separator(zero_half_cuts, has_kernel=True),
    "tiles": Separator(tiles, When.STALLED, needs_vertex=False, has_kernel=True),
}
