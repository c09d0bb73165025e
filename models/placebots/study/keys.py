"""The keys of a study file, with their types and defaults."""

import tomllib
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, Field

from placebots.formats.dialects import DEFAULT
from placebots.study.validation import validated
from placebots.values.defaults import COMPARE_LIMIT
from placebots.values.errors import InputError
from placebots.values.rules import TABLES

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
