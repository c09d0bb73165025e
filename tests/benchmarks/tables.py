"""Markdown tables, printed a row at a time."""

import math

from placebots.text import duration


def row(*entries):
    print("|", " | ".join(map(str, entries)), "|", flush=True)


def heading(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def shown(seconds):
    return duration(seconds) if math.isfinite(seconds) else "late"
