"""How the lab's results show as text and in a notebook."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape

from tabulate import tabulate

from placebots.text import numeric_columns


def shown(number: float | None) -> str:
    """A solver's figure to three decimals, or three digits if it is smaller than that."""
    if number is None:
        return "-"
    if 0 < abs(number) < 0.01:
        return f"{number:.3g}"
    return f"{number + 0.0:.3f}".rstrip("0").rstrip(".")


def html_table(rows: Sequence[Sequence[str]], notes: Iterable[str] = ()) -> str:
    """The first row is the heading."""
    heading, *body = rows
    sides = ["right" if numeric else "left" for numeric in numeric_columns(rows)] if body else None
    table = tabulate(body, heading, tablefmt="html", colalign=sides, disable_numparse=True)
    return str(table) + html_paragraphs(notes)


def html_paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts)


def html_text(text: str) -> str:
    return f"<pre>{escape(text)}</pre>"


def html_picture(png: bytes, about: str) -> str:
    return f'<img alt="{escape(about)}" src="data:image/png;base64,{b64encode(png).decode()}">'
