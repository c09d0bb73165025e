"""Finds certificates. Nothing here is trusted: the verifier checks all that it returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from placebots.values.board import Cells


@dataclass(frozen=True)
class Proof:
    """A certificate for the best bound found, and a rival placement that may be better."""

    certificate: Mapping[str, Any]
    rival: Cells | None = None
