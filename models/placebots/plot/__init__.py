"""Pictures. Shape and weight carry the meaning, so that colour is never needed."""

import io
import warnings
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

# Okabe and Ito's colours, which stay apart under every common colour blindness.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#D55E00"
PINK = "#CC79A7"
SKY = "#56B4E9"

# A function that draws returns a legend entry for each kind of thing that it drew, and no other.
Legend = list[Artist]

style = matplotlib.rc_context(
    {
        "font.size": 10,
        "text.parse_math": False,  # a `$` in a user's name is text
        "text.usetex": False,
        "pdf.fonttype": 42,  # publishers refuse Type 3
        "svg.hashsalt": "placebots",
    }
)


def entry(label: str, **look: Any) -> Artist:
    """A line or a marker for a legend."""
    return Line2D([], [], label=label, solid_capstyle="butt", **look)


def render(figure: Figure, kind: str, dpi: int = 150) -> bytes:
    """The same figure gives the same bytes: no file holds a date."""
    undated = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(kind)
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # of a user's name that the font lacks
        figure.savefig(file, format=kind[1:], dpi=dpi, metadata=undated, bbox_inches="tight")
    return file.getvalue()
