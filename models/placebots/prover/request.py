"""What the prover is asked."""

import math
from dataclasses import dataclass, field

from placebots.search.parameters import Parameters
from placebots.values.board import Cells

# A bound on the gain: a whole number, or minus infinity where no placement is legal.
Bound = int | float
NO_PLACEMENT = -math.inf


@dataclass(frozen=True)
class Request:
    placement: Cells | None = None  # a legal one, to be proved best or beaten
    deadline: float = math.inf  # by time.monotonic
    stop_if_beaten: bool = False
    seed: int = 0
    parameters: Parameters = field(default_factory=Parameters)
