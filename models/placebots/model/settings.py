"""How a method is run. One value of this goes from the caller down to the solver."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from placebots.errors import InputError, positive, unknown, whole

PROFILES = ("default", "bare", "tuned")

Params = Mapping[str, str | int | float | bool]


class Default(int):
    """A default argument. Unlike the same number typed, it gives way to a problem's own setting."""


ONE_THREAD = Default(1)


@dataclass(frozen=True)
class Settings:
    time_limit: float | None = None
    profile: str | None = None  # None picks what is fastest
    seed: int | None = None  # None keeps the model's own order
    threads: int = 1
    params: Mapping[str, Any] = field(default_factory=dict, hash=False)  # held as text
    log: bool = False
    scheduler: str | None = None  # the address of a Dask cluster, for a search
    memory_limit: float | None = None  # MiB
    timed: bool = False  # all that the method needs is loaded before the clock starts
    isolated: bool = False  # in a process of its own, and with the proof timed apart
    resumable: bool = False  # a search sends its whole tree now and then, for a checkpoint
    workload: int = 0  # the cells of all the runs of the call, which decide whether to compile

    def __post_init__(self) -> None:
        if self.time_limit is not None and not isinstance(self.time_limit, Default):
            object.__setattr__(self, "time_limit", positive("the time limit", self.time_limit))
        object.__setattr__(self, "params", _as_text(self.params))
        if self.memory_limit is not None:
            positive("the memory limit", self.memory_limit)
        if self.profile is not None and self.profile not in PROFILES:
            raise unknown("profile", self.profile, PROFILES)
        if not isinstance(self.scheduler, str | None):
            raise InputError(f"the scheduler is an address, as text, not {self.scheduler!r}")
        if self.seed is not None:
            object.__setattr__(self, "seed", whole("the seed", self.seed, 0))
        if not isinstance(self.threads, Default):
            object.__setattr__(self, "threads", whole("threads", self.threads, 1, 256))


def _as_text(params: object) -> dict[str, str]:
    if not isinstance(params, Mapping):
        raise InputError(f"params must be a dict of names and values, not {params!r}")
    texts = {}
    for name, value in params.items():
        if not isinstance(name, str) or not isinstance(value, str | Real):
            raise InputError(
                f"a parameter is a name with a word or a number, not {name!r}: {value!r}"
            )
        texts[name] = str(value).lower() if isinstance(value, bool) else str(value)
    return texts
