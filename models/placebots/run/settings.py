"""How a method is run."""

import time
from dataclasses import dataclass, field, replace

from placebots.errors import InputError, positive, unknown, whole
from placebots.problem import Problem
from placebots.solvers import PROFILES
from placebots.verifier import Verdict

# Seconds of search for a certificate when no time limit is given.
PROOF_BUDGET = 60.0


class _Usual:
    """A default, which gives way to a problem's own setting as the same number typed does not."""


class UsualInt(_Usual, int): ...


class UsualFloat(_Usual, float): ...


ONE_THREAD = UsualInt(1)


@dataclass(frozen=True)
class Options:
    time_limit: float | None = None
    profile: str | None = None  # None picks what is fastest
    seed: int | None = None  # None keeps the model's own order
    threads: int = 1
    memory_limit: float | None = None
    timed: bool = False  # all that it needs is loaded before the clock starts
    isolated: bool = False  # in a process of its own, and with the proof timed apart
    workload: int = 0  # the cells of all the runs that it is one of
    scheduler: str | None = None  # the address of a Dask cluster, for a search
    start: Verdict | None = field(default=None, compare=False)  # to go on from
    keeps: bool = False  # there is a checkpoint

    def __post_init__(self) -> None:
        if self.time_limit is not None and not isinstance(self.time_limit, _Usual):
            object.__setattr__(self, "time_limit", positive("the time limit", self.time_limit))
        if self.memory_limit is not None:
            positive("the memory limit", self.memory_limit)
        if self.profile is not None and self.profile not in PROFILES:
            raise unknown("profile", self.profile, PROFILES)
        if not isinstance(self.scheduler, str | None):
            raise InputError(f"the scheduler is an address, as text, not {self.scheduler!r}")
        if self.seed is not None:
            object.__setattr__(self, "seed", whole("the seed", self.seed, 0))
        if not isinstance(self.threads, _Usual):
            object.__setattr__(self, "threads", whole("threads", self.threads, 1, 256))

    def or_those_of(self, problem: Problem) -> "Options":
        """With the problem's own settings, where the call gave none."""
        if (problem.time_limit, problem.seed, problem.threads) == (None, None, 1):
            return self
        own = {}
        for name in ("time_limit", "seed", "threads"):
            called, given = getattr(self, name), getattr(problem, name)
            if given is not None and (called is None or isinstance(called, _Usual)):
                own[name] = given
        return replace(self, **own)

    def shown_with(self, problem: Problem) -> Problem:
        """The problem as a user's method gets it. Our own code reads the options."""
        limit = self.time_limit and float(self.time_limit)
        return Problem(problem.board, problem.rules, limit, self.seed, int(self.threads))


@dataclass(frozen=True)
class Clock:
    """When each stage of a run must end, by `time.monotonic`, which all processes share."""

    limit: float | None
    began: float = field(default_factory=time.monotonic)
    slack: float = 0.0  # for writing and checking a long search's proof, which must not be lost

    def _after(self, grace: float) -> float | None:
        return None if self.limit is None else self.began + self.limit + grace + self.slack

    @property
    def deadline(self) -> float | None:
        return None if self.limit is None else self.began + self.limit

    @property
    def stop_solver(self) -> float | None:
        """The grace allows for loading it."""
        return self._after(0.6)

    @property
    def kill_method(self) -> float | None:
        return self._after(1.1)

    @property
    def kill_proof(self) -> float | None:
        return self._after(1.4)

    @property
    def stop_check(self) -> float | None:
        return self._after(1.7)

    @property
    def stop_search(self) -> float:
        """With no time limit, a search that begins now has its own budget."""
        return self.deadline or time.monotonic() + PROOF_BUDGET

    @property
    def kill_search(self) -> float:
        return self.kill_proof or self.stop_search + 10
