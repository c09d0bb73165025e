"""The schemas of a study file, of a stored run and of a study's manifest."""

import difflib
import hashlib
import json
import re
import tomllib
from collections.abc import Collection
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from placebots.errors import InputError
from placebots.grids.dialects import DEFAULT
from placebots.model.defaults import COMPARE_LIMIT
from placebots.model.rules import TABLES, Rules

SCHEMA = 1  # of a study file

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], data: object) -> Model:
    """Raises an `InputError` with pydantic's first message, after the key that it is about."""
    try:
        return model.model_validate(data, strict=True)
    except ValidationError as error:
        fault = error.errors()[0]
    message = re.sub(
        r"^Value error, |^Input | or instance of \w+| after validation", "", fault["msg"]
    )
    if fault["msg"].startswith("Input"):
        message += f", not {fault['input']!r:.60}"
    key = ".".join(step for step in fault["loc"] if isinstance(step, str))
    raise InputError(f"{key}: {message}" if key else message)


def hint(word: str, choices: Collection[str], plural: str) -> str:
    """Advice on a word of a study file that is not among the choices."""
    if word in StudyFile.model_fields:  # TOML gives all keys below a `[table]` to that table
        return "it belongs above the first table"
    if close := difflib.get_close_matches(word, choices, 1):
        return f"did you mean {close[0]!r}?"
    return f"the {plural} are {', '.join(choices)}"


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


# Lists in which a single value needs no brackets.
AnyNumberOf = Annotated[list[T], BeforeValidator(_listed)]
OneOrMore = Annotated[list[T], Field(min_length=1), BeforeValidator(_listed)]

# Whose runs count their own time: those that are proved, or those that the solver finished.
Timing = Literal["proved", "solver"]


class TomlTable(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _has_no_unknown_key(cls, table: object) -> object:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}; {hint(key, cls.model_fields, 'keys')}")
        return table


class RulesTable(TomlTable):
    """The arguments of `Rules`, which has their defaults. The tables are named files."""

    piece: str | None = None
    reach: Any = None  # a float would turn a laser's 2 into 2.0
    per_block: int | None = None
    weights: str | None = None
    goal: str | None = None
    moves: list[Any] | None = None
    wrap: bool | None = None
    budget: int | None = None
    regions: AnyNumberOf[dict[str, Any]] | None = None
    demand: Any = None  # a whole number, or a file
    sites: str | None = None

    @property
    def files(self) -> dict[str, str]:
        given = {name: getattr(self, name) for name in TABLES}
        return {name: file for name, file in given.items() if isinstance(file, str)}


class GenerateTable(TomlTable):
    family: str
    sizes: OneOrMore[int]
    count: int = 1
    seed: int | None = None
    walls: float | None = None
    grass: float | None = None
    rules: OneOrMore[RulesTable] | None = None


class StudyFile(TomlTable):
    methods: OneOrMore[str]
    seeds: OneOrMore[int] = [0]
    profiles: OneOrMore[str] = ["default"]
    time_limit: float = COMPARE_LIMIT
    memory_limit: float | None = None
    threads: int = 1
    params: dict[str, OneOrMore[dict[str, Any]]] = {}

    files: AnyNumberOf[str] = []
    format: str = DEFAULT
    symbols: str | None = None
    cell: int = 1
    threshold: int | None = None
    main_area: bool = False
    rules: OneOrMore[RulesTable] = [RulesTable()]
    generate: AnyNumberOf[GenerateTable] = []

    title: str | None = None
    time: Timing = "proved"
    baseline: str | None = None
    labels: dict[str, Any] = {}


def parse(text: str) -> StudyFile:
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(str(error)) from None
    if (schema := table.pop("schema", SCHEMA)) != SCHEMA:
        raise InputError(f"this placebots reads schema {SCHEMA}, not {schema!r}")
    return validated(StudyFile, table)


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
