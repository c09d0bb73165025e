"""What a study stores: its manifest, and a line for each run."""

import hashlib
import json
from typing import Annotated, Any

from pydantic import BaseModel, Field, field_validator

from placebots.study.keys import Timing
from placebots.values.rules import TABLES, Rules

Record = dict[str, Any]  # a run or a result, as JSON holds it

Digest = Annotated[str, Field(pattern=r"^[\w-]+$")]  # it becomes part of a file's name
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Value = Annotated[float, Field(allow_inf_nan=False)]


class LeftOut(BaseModel):
    """A method that cannot honour a set of rules."""

    method: str
    rules: str
    reason: str

    def __str__(self) -> str:
        return f"{self.method} does not apply under {self.rules}: {self.reason}"


class Manifest(BaseModel):
    """The study as `bench` last saw it."""

    command: str
    study: str  # the text of the study file
    methods: dict[str, str | None]  # the text of each file of a user's method
    runs: list[str]  # their keys
    title: str | None = None
    time: Timing = "proved"
    baseline: str | None = None
    labels: dict[str, str] = {}
    left_out: list[LeftOut] = []


class Phases(BaseModel, extra="allow"):
    build: Seconds
    solve: Seconds
    verify: Seconds = 0


class Run(BaseModel):
    """The fields of a line that a report relies on. A line may hold others."""

    key: Digest
    method: str
    profile: str | None
    seed: int
    time_limit: Annotated[Seconds, Field(gt=0)]
    threads: int = 1
    params: dict[str, Any] = {}

    board: Digest
    name: str
    family: str
    rows: Annotated[int, Field(ge=0)]
    cols: Annotated[int, Field(ge=0)]
    rules: dict[str, Any]
    weights_file: str | None
    demand_file: str | None = None
    sites_file: str | None = None

    status: str
    claimed: str
    value: Value | None
    bound: Value | None
    better_value: Value | None = None  # of a placement with which the prover beat this one
    reason: str | None
    timed_out: bool
    tolerance: Value = 0  # how far from the optimum the claim allows itself to be
    seconds: Phases

    variables: int | None
    constraints: int | None
    nonzeros: int | None
    lp_bound: float | None
    solver_bound: float | None
    nodes: float | None

    versions: dict[str, str]
    machine: dict[str, Any]
    ended: str

    @field_validator("rules")
    @classmethod
    def _are_rules(cls, stored: Record) -> Record:
        try:
            without_tables(stored)
        except TypeError:
            raise ValueError("this placebots does not know these rules") from None
        return stored


def without_tables(stored: Record) -> Rules:
    """Stored rules with their tables emptied, since those differ from board to board."""
    emptied: Record = {name: [] for name in TABLES if isinstance(stored.get(name), list)}
    return Rules(**stored | emptied)


def rules_name(run: Record) -> str:
    """Runs whose rules have the same name are compared with each other."""
    stored = run["rules"]
    files = filter(None, (run.get(f"{table}_file") for table in ("demand", "sites", "weights")))
    name = " ".join([str(without_tables(stored)), *files])
    if "regions" in stored:  # the words only count them
        name += f" [{hashlib.sha256(json.dumps(stored['regions']).encode()).hexdigest()[:6]}]"
    return name
