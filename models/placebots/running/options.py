"""How a method is run."""

from dataclasses import dataclass

from placebots.errors import positive, unknown, whole
from placebots.solvers import PROFILES

# Seconds of search for a tree certificate when no time limit is given.
PROOF_BUDGET = 60.0


@dataclass(frozen=True)
class Options:
    time_limit: float | None = None
    profile: str | None = None  # None picks what is fastest
    seed: int | None = None  # None keeps the model's own order
    threads: int = 1
    memory_limit: float | None = None
    isolated: bool = False  # warmed up, then in a process of its own

    def __post_init__(self) -> None:
        if self.time_limit is not None:
            positive("the time limit", self.time_limit)
        if self.memory_limit is not None:
            positive("the memory limit", self.memory_limit)
        if self.profile is not None and self.profile not in PROFILES:
            raise unknown("profile", self.profile, PROFILES)
        if self.seed is not None:
            object.__setattr__(self, "seed", whole("the seed", self.seed, 0))
        object.__setattr__(self, "threads", whole("threads", self.threads, 1, 256))
