"""Options of the commands that draw."""

import os
from typing import Annotated

from typer import Option

from placebots import InputError, choices

Picture = Annotated[
    str | None, Option("--out", metavar="PICTURE", help="Draw a picture: .svg, .png or .pdf.")
]
Beams = Annotated[
    bool, Option("--beams/--no-beams", help="Show the lasers, or all that each sensor sees.")
]


def check_picture_name(name: str | None, *other_endings: str) -> None:
    """Refuse a wrong ending before the work, and not after it."""
    endings = [*choices("picture"), *other_endings]
    if name is not None and os.path.splitext(name)[1].lower() not in endings:
        raise InputError(f"{name}: the name must end in {' or '.join(endings)}")
