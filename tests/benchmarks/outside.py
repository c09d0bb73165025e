"""Other people's maps and puzzles, which are not part of the project."""

import os
from pathlib import Path


def outside_file(name):
    """The file of this name under the folder that PLACEBOTS_DATA names, or None."""
    folder = os.environ.get("PLACEBOTS_DATA")
    found = next(Path(folder).rglob(name), None) if folder else None
    if found is None:
        print(f"\n{name} is skipped: it is not under PLACEBOTS_DATA")
    return found
