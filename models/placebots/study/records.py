"""The keys of a study file, and what a study stores, as pydantic models."""

import difflib
import hashlib
import json
import tomllib
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, field_validator
from pydantic_core import ErrorDetails

from placebots.errors import InputError
from placebots.grids.dialects import DEFAULT
from placebots.model.defaults import COMPARE_LIMIT
from placebots.model.rules import TABLES, Rules

Model = TypeVar("Model", bound=BaseModel)

# What a value should have been, by pydantic's name for the fault.
EXPECTED = {
    "bool_type": "true or false",
    "dict_type": "a table",
    "finite_number": "a finite number",
    "float_type": "a number",
    "greater_than_equal": "a number of at least {ge}",
    "int_type": "a whole number",
    "list_type": "a list",
    "literal_error": "{expected}",
    "model_type": "a table",
    "string_pattern_mismatch": "a digest",
    "string_type": "text in quotes",
}


def validated(
    model: type[Model], data: object, tables: Mapping[str, type[BaseModel]] | None = None
) -> Model:
    """`tables` gives the model of each inner table, so that a misspelt key there gets a hint."""
    try:
        return model.model_validate(data, strict=True)
    except ValidationError as error:
        faults = error.errors()
    # A misspelt key is also a missing one, and the spelling is the cause.
    for fault in faults:
        if fault["type"] == "extra_forbidden":
            raise InputError(_unknown_key(fault, model, tables or {}))
    raise InputError(_described(faults[0]))


def hint(word: str, choices: Collection[str], plural: str) -> str:
    if close := difflib.get_close_matches(word, choices, 1):
        return f"did you mean {close[0]!r}?"
    return f"the {plural} are {', '.join(choices)}"


def _keys(fault: ErrorDetails) -> list[str]:
    """The way to the fault, without positions in lists."""
    return [step for step in fault["loc"] if isinstance(step, str)]


def _place(tables: list[str]) -> str:
    if not tables:
        return ""
    return " in [[generate]]" if tables[-1] == "generate" else f" in {tables[-1]}"


def _unknown_key(
    fault: ErrorDetails, model: type[BaseModel], tables: Mapping[str, type[BaseModel]]
) -> str:
    *outer, key = _keys(fault)
    if not outer:
        advice = hint(key, model.model_fields, "keys")
    elif key in model.model_fields:
        advice = "it belongs above the first table"
    else:
        advice = hint(key, tables[outer[-1]].model_fields, "keys")
    return f"unknown key {key!r}{_place(outer)}; {advice}"


def _described(fault: ErrorDetails) -> str:
    *outer, key = _keys(fault)
    kind = fault["type"]
    if kind == "missing":
        return f"the key {key!r} is missing{_place(outer)}"
    subject = key + _place(outer)
    if kind in ("too_short", "string_too_short"):
        return f"{subject} is empty"
    if kind in EXPECTED:
        expected = EXPECTED[kind].format_map(fault.get("ctx", {}))
        found = "null" if fault["input"] is None else repr(fault["input"])
        return f"{subject} takes {expected}, not {found:.60}"
    return f"{subject}: {fault['msg'].removeprefix('Value error, ')}"


SCHEMA = 1

T = TypeVar("T")


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


# Lists in which a single value needs no brackets.
AnyNumberOf = Annotated[list[T], BeforeValidator(_listed)]
OneOrMore = Annotated[list[T], Field(min_length=1), BeforeValidator(_listed)]

# Whose runs count their own time: those that are proved, or those that the solver finished.
Timing = Literal["proved", "solver"]


class RulesTable(BaseModel, extra="forbid"):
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


class GenerateTable(BaseModel, extra="forbid"):
    family: str
    sizes: OneOrMore[int]
    count: int = 1
    seed: int | None = None
    walls: float | None = None
    grass: float | None = None
    rules: OneOrMore[RulesTable] | None = None


class StudyFile(BaseModel, extra="forbid"):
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
    return validated(StudyFile, table, {"rules": RulesTable, "generate": GenerateTable})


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
