"""Pictures. Shape and weight carry the meaning, so that colour is never needed."""

import io
import warnings

import matplotlib
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under every common colour blindness.
BLUE, ORANGE, GREEN, RED, PINK, SKY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)

style = matplotlib.rc_context(
    {
        "font.size": 10,
        "text.parse_math": False,  # a `$` in a user's name is text
        "text.usetex": False,
        "pdf.fonttype": 42,  # publishers refuse Type 3
        "svg.hashsalt": "placebots",
    }
)


def render(figure: Figure, kind: str, dpi: int = 150) -> bytes:
    """The same figure gives the same bytes: no file holds a date."""
    undated = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(kind)
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # of a user's name that the font lacks
        figure.savefig(file, format=kind[1:], dpi=dpi, metadata=undated, bbox_inches="tight")
    return file.getvalue()
