"""What the prover is asked, and the form of its answers."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from threading import Event

from placebots.mip.parameters import Parameters
from placebots.model.board import Cells
from placebots.model.certificate import Certificate
from placebots.model.claim import Proof, Standing
from placebots.problem import Problem


@dataclass(frozen=True)
class Request:
    placement: Cells | None = None  # a legal one, to be proved best or beaten
    deadline: float = math.inf  # by time.monotonic
    stop_if_beaten: bool = False
    seed: int = 0
    parameters: Parameters = field(default_factory=Parameters)
    earlier: Certificate | None = None  # a checked one, whose lemmas and open leaves to go on from
    earlier_bound: Fraction | None = None  # what that proves
    stop: Event | None = None  # once it is set, the search writes what it has and ends
    keeps: bool = False  # give a certificate now and then, even if its bound is no better
    threads: int = 1
    scheduler: str | None = None  # the address of a Dask cluster


def standing_of(problem: Problem, proof: Proof, value: float, bound: float) -> Standing:
    """From a value and a bound in whole gains, each infinite if there is none."""

    def in_weights(gain: float) -> Fraction | None:
        return None if abs(gain) == math.inf else int(gain) * problem.gains.unit

    return Standing(proof, in_weights(value), in_weights(bound), bound <= value, nodes=0)
