"""Options of the commands that draw."""

from typing import Annotated

from typer import Option

from placebots.formats.text import PICTURES, suffix

Picture = Annotated[
    str | None, Option("--out", metavar="PICTURE", help="Draw a picture: .svg, .png or .pdf.")
]
Beams = Annotated[bool, Option("--beams/--no-beams", help="Show the lasers in the picture.")]


def check_picture_name(name: str | None) -> None:
    """Refuse a wrong ending before the work, and not after it."""
    if name is not None:
        suffix(name, PICTURES)
