"""The options that several commands share, and their conversion to arguments of the API."""

import inspect
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, fields, is_dataclass, replace
from functools import cached_property, wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import placebots
from placebots import Board, CaseError, InputError, Problem, Rules, Writer, choices
from placebots.text import counted
from placebots_cli.output import note

READING = (
    *("format", "symbols", "cell", "threshold", "scale", "main_area"),
    *("clearance", "unknown", "fills", "pins"),
)
NUMBER = re.compile(r"[-+0-9.,\s]*")
SLOW_READING = 0.25  # seconds; less fits into the margin within which a time limit is met
FORMAT_HELP = (
    "An online judge's format, by default zoj1654, or akari for Light Up: "
    f"{', '.join(choices('format'))}."
)
FORMULATION_HELP = f"{', '.join(choices('formulation'))} or FILE.py."
PIECE_HELP = "rook (the default), bishop, queen, king, knight, or sensor, which sees all around."
DEMAND_HELP = "How many robots must watch each cell: a number, a table, a mask, or grid."
SITES_HELP = "Where robots may stand: walls, a table of 0 and 1, or a mask that is light there."
REACH_HELP = "A laser makes at most R steps. A sensor sees R cells far, or as in 4m or 80px."
CELL_HELP = "Make one cell of N×N pixels. For a sensor on an image, put the sites N pixels apart."
GOAL_HELP = (
    "most (default): the most robots, none hitting another. guard: the fewest such robots "
    "that watch every cell. dominate (a sensor's default): the same, but they may hit each other. "
    "cover: watch the most cells with --budget robots. custom: nothing but your --constraints."
)

File = Annotated[
    str,
    Argument(
        metavar="FILE", help="Maps as text, an image, a ROS .yaml or a graph; - is standard input."
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object per line.")]
CaseNumber = Annotated[
    int | None, Option("--case", metavar="N", help="The case, from 1; by default the first.")
]
OnlyCase = Annotated[
    int | None, Option("--case", metavar="N", help="Only this case, from 1; by default all.")
]
Methods = Annotated[
    list[str] | None,
    Option("--method", "-m", metavar="M", help="A name from `placebots methods`. Repeatable."),
]
TimeLimit = Annotated[
    float | None, Option(metavar="SECONDS", help="Stop each method on each case after this long.")
]
Param = Annotated[
    list[str] | None,
    Option(metavar="NAME=VALUE", help="A parameter of a solver or of the search. Repeatable."),
]
Threads = Annotated[int, Option(metavar="N", help="How many cores a solver or the search may use.")]
Profile = Annotated[
    str | None,
    Option(metavar="P", help="Solver settings: default, tuned, or bare (no presolve or cuts)."),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Share the search out on this Dask cluster.")
]
Picture = Annotated[
    str | None, Option("--out", metavar="PICTURE", help="Draw a picture: .svg, .png or .pdf.")
]
Beams = Annotated[
    bool, Option("--beams/--no-beams", help="Show the lasers, or all that each sensor sees.")
]
Formulation = Annotated[str, Option(metavar="F", help=FORMULATION_HELP)]


@dataclass(frozen=True)
class SolverOptions:
    """Options that go to a solver or to the search."""

    param: Param = None
    log: Annotated[
        bool, Option("--log", help="Stream the log of a solver or of the search to standard error.")
    ] = False

    @property
    def arguments(self) -> dict[str, Any]:
        """The options as keyword arguments of the API."""
        arguments = asdict(self)
        params = params_of(arguments.pop("param"))
        return arguments | {"params": params}


@dataclass(frozen=True)
class RunOptions(SolverOptions):
    """The options of the commands that run a method."""

    seed: Annotated[
        int | None, Option(metavar="S", help="Seed the method, and shuffle the model's rows.")
    ] = None
    threads: Threads = 1


@dataclass(frozen=True)
class Format:
    """The text format of maps."""

    format: Annotated[str | None, Option(metavar="F", help=FORMAT_HELP)] = None
    symbols: Annotated[
        str | None, Option(metavar="OGW", help="Your own three symbols for open, grass and wall.")
    ] = None

    @property
    def name(self) -> str:
        return "zoj1654" if self.format is None else self.format

    @cached_property
    def writer(self) -> Writer:
        return Writer(self.name, self.symbols)


@dataclass(frozen=True)
class Case:
    """One map of a file, with its rules."""

    file: str
    number: int
    board: Board
    rules: Rules

    def named(self, error: object) -> InputError:
        return InputError(f"{name_of(self.file)}, case {self.number}: {error}")

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        """Put the file's name and the case's number into the message of any `InputError`."""
        try:
            yield
        except InputError as error:
            raise self.named(error) from None

    @property
    def problem(self) -> Problem:
        return Problem(self.board, self.rules)


@contextmanager
def naming_errors(cases: Sequence[Case]) -> Iterator[None]:
    """Put the file's name and the case's number into the message of a `CaseError`."""
    try:
        yield
    except CaseError as error:
        raise cases[error.case - 1].named(error.cause) from None


@dataclass(frozen=True)
class Source(Format):
    """How maps are read, and their rules. An option is None unless given, as `check` must know."""

    cell: Annotated[int | None, Option(metavar="N", help=CELL_HELP)] = None
    threshold: Annotated[
        int | None,
        Option(metavar="GREY", help="Only darker pixels are walls; 0 is black, and 255 white."),
    ] = None
    scale: Annotated[
        float | None, Option(metavar="METRES", help="The width of a pixel, before --cell.")
    ] = None
    main_area: Annotated[
        bool, Option("--main-area", help="Keep only the largest connected area.")
    ] = False
    clearance: Annotated[
        str | None,
        Option(metavar="LENGTH", help="The narrowest gap that is floor; by default 0.4m, or 4px."),
    ] = None
    unknown: Annotated[
        str | None, Option(metavar="wall|open", help="A ROS map's unknown space; by default wall.")
    ] = None
    fills: Annotated[
        str | None, Option(metavar="floor|wall", help="What a drawing's coloured areas are.")
    ] = None
    pins: Annotated[
        str | None, Option(metavar="FILE.csv", help="Robots that stand already, by x,y or row,col.")
    ] = None
    piece: Annotated[str | None, Option(metavar="P", help=PIECE_HELP)] = None
    reach: Annotated[str | None, Option(metavar="R", help=REACH_HELP)] = None
    per_block: Annotated[
        int | None, Option(metavar="K", help="Allow K robots in each wall-free line.")
    ] = None
    weights: Annotated[
        str | None,
        Option(metavar="FILE", help="A table of the cells' weights, shaped like the map."),
    ] = None
    goal: Annotated[str | None, Option(metavar="G", help=GOAL_HELP)] = None
    moves: Annotated[
        list[str] | None,
        Option(
            metavar="A,B", help="In place of a piece, fire in steps of A by B cells. Repeatable."
        ),
    ] = None
    wrap: Annotated[bool | None, Option("--wrap/--no-wrap", help="Join opposite edges.")] = None
    budget: Annotated[
        str | None,
        Option(
            metavar="K",
            help="At most K robots, pinned ones included. With 1..10, solve tries each budget.",
        ),
    ] = None
    demand: Annotated[list[str] | None, Option(metavar="N|FILE", help=DEMAND_HELP)] = None
    sites: Annotated[str | None, Option(metavar="FILE", help=SITES_HELP)] = None
    constraints: Annotated[
        str | None,
        Option(metavar="FILE.py", help="Add your own rows, variables and objective, in PuLP."),
    ] = None
    rules: Annotated[
        str | None,
        Option(metavar="FILE.json", help="Read rules from a file; options override it."),
    ] = None

    @property
    def reading(self) -> dict[str, Any]:
        """The arguments of `read` that were given."""
        given = {name: getattr(self, name) for name in READING}
        given = {name: value for name, value in given.items() if value != getattr(Source, name)}
        return given | ({"floor": True} if self.names_rules and self.common_rules.is_sensor else {})

    @property
    def is_puzzle(self) -> bool | None:
        """None leaves it to the board, which is a puzzle if it has clues."""
        return self.format == "akari" or None

    @property
    def tables(self) -> dict[str, str]:
        """The files that hold the rules' tables. They are read along with the maps."""
        files = {"weights": self.weights, "demand": self._demand(False), "sites": self.sites}
        return {rule: file for rule, file in files.items() if file is not None}

    def _demand(self, is_number: bool) -> str | None:
        given = [each for each in self.demand or () if bool(NUMBER.fullmatch(each)) == is_number]
        if len(given) > 1:
            raise InputError("--demand takes one number, one file, or one of each")
        return given[0] if given else None

    @property
    def names_rules(self) -> bool:
        return self.rules is not None or bool(self._rule_options() or self.tables or self.reach)

    def rules_of(self, case: Case, saved: object) -> Rules | None:
        """The rules that a saved result must have. `--constraints` alone asks for no others."""
        if self.constraints and not replace(self, constraints=None).names_rules:
            with suppress(InputError, TypeError, KeyError):  # `check` says what is wrong with it
                recorded = saved["rules"] if isinstance(saved, dict) else {}
                return Rules(**recorded | {"constraints": case.rules.constraints})
        return case.rules if self.names_rules else None

    def _rule_options(self) -> dict[str, Any]:
        options = {field.name: getattr(self, field.name, None) for field in fields(Rules)}
        options["moves"] = [_move(text) for text in self.moves] if self.moves else None
        options["reach"] = None  # its unit needs the map
        options["constraints"] = None if self.constraints is None else Path(self.constraints)
        options["budget"] = self.budget and _number("--budget", self.budget)
        demand = self._demand(True)
        options["demand"] = demand and _number("--demand", demand)
        options["weights"] = options["sites"] = None  # they are read along with the maps
        return {name: value for name, value in options.items() if value is not None}

    @cached_property
    def _rules_file(self) -> dict[str, Any]:
        return {} if self.rules is None else placebots.read_rules(self.rules)

    @cached_property
    def common_rules(self) -> Rules:
        """Options override the file of rules, which overrides the format's own goal."""
        options = self._rule_options()
        arguments: dict[str, Any] = {"goal": self.writer.goal} if self.writer.goal else {}
        arguments |= self._rules_file | dict.fromkeys([*self.tables, "reach"]) | options
        try:
            return Rules(**arguments)
        except InputError as error:
            if self.rules is None:
                raise
            source = f"{name_of(self.rules)} and the options" if options else name_of(self.rules)
            raise InputError(f"{source}: {error}") from None

    def rules_for(self, boards: Sequence[Board] | None) -> list[Rules]:
        reach = self._rules_file.get("reach") if self.reach is None else self.reach
        return placebots.rules_for(boards, self.common_rules, **self.tables, reach=reach)

    def cases(self, file: str) -> list[Case]:
        self.common_rules  # noqa: B018 (wrong rules are refused before a large map is read)
        return self.cases_of(file, placebots.read(file, **self.reading))

    def cases_of(self, file: str, boards: Sequence[Board]) -> list[Case]:
        if boards[0].edges is not None and (self.piece or self.reach):  # even the default, a rook
            option = "--piece" if self.piece else "--reach"
            raise InputError(f"the edges of a graph say who sees whom, so it takes no {option}")
        each = self.rules_for(boards)
        return [Case(file, at + 1, board, each[at]) for at, board in enumerate(boards)]

    def note_the_goal(self, case: Case) -> None:
        """Most files of graphs are meant for another goal than the default."""
        is_chosen = self.goal or self.rules or self.constraints or self.writer.goal
        if case.board.edges is not None and not is_chosen:
            note("note: the goal is an independent set; --goal dominate asks for a dominating one")

    def with_answers(
        self, file: str, answer: str, case: int | None
    ) -> tuple["Source", list[Case], list[tuple[int, Any]]]:
        """Read maps and answers. A saved result's own reading options serve as defaults."""
        boards, answers = placebots.read_with_answers(file, answer, case=case, **self.reading)
        source = replace(self, format=boards[0].reading.format, symbols=boards[0].reading.symbols)
        return source, source.cases_of(file, boards), answers

    def cases_within(self, file: str, limit: float | None) -> tuple[list[Case], float | None]:
        """The cases, and the time that each has left if a large table or plan took some."""
        began = time.monotonic()
        cases = self.cases(file)
        spent = (time.monotonic() - began) / len(cases)
        is_plan = cases[0].board.reading.floor
        if limit is None or not limit > 0 or not (self.tables or is_plan) or spent < SLOW_READING:
            return cases, limit
        left = max(round(limit - spent, 1), min(limit, 0.1))
        what = "plan" if is_plan else " and ".join(self.tables)
        if spent > 1 or not is_plan:
            note(
                f"note: reading the {what} took {spent:.1f} s, which leaves {left:g} s of the limit"
            )
        return cases, left

    def one_case(self, file: str, number: int | None) -> Case:
        return pick_case(self.cases(file), number)


def selected(cases: list[Case], number: int | None) -> list[Case]:
    return cases if number is None else [pick_case(cases, number)]


def pick_case(cases: Sequence[Case], number: int | None) -> Case:
    if number is None and len(cases) > 1:
        note(f"case 1 of {len(cases)}; --case picks another")
    if number is not None and not 1 <= number <= len(cases):
        held = counted(len(cases), "case")
        raise InputError(f"{cases[0].file} has no case {number}: it holds {held}")
    return cases[(number or 1) - 1]


def name_of(file: str) -> str:
    return "standard input" if file == "-" else file


def _number(option: str, text: str) -> float:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    example = "5 or, for solve, 1..10" if option == "--budget" else "2"
    raise InputError(f"{option} takes a number such as {example}")


def params_of(words: list[str] | None) -> dict[str, str] | None:
    params: dict[str, str] = {}
    for name, value in map(_name_and_value, words or ()):
        if params.setdefault(name, value) != value:
            raise InputError(f"--param {name} is given twice")
    return params or None


def _name_and_value(word: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in word.partition("="))
    if not name or not value:
        raise InputError(f"--param takes NAME=VALUE, such as cuts=off, not {word!r}")
    return name, value


def _move(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(-?[0-9]{1,20})\s*,\s*(-?[0-9]{1,20})\s*", text)
    if not found:
        raise InputError(
            f"--moves takes two whole numbers, such as 1,2, not {text!r}; repeat it for more moves"
        )
    return int(found[1]), int(found[2])


def expand_groups(command: Callable[..., int]) -> Callable[..., int]:
    """Expand each dataclass parameter into its fields, since typer has no option groups."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}
    parameters = [parameter for name, parameter in own.items() if name not in groups]
    for group in groups.values():
        parameters += inspect.signature(group).parameters.values()

    @wraps(command)
    def run(**arguments: Any) -> int:
        for name, group in groups.items():
            arguments[name] = group(**{f.name: arguments.pop(f.name) for f in fields(group)})
        return command(**arguments)

    flat = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run


def check_picture_name(name: str | None, *other_endings: str) -> None:
    """Refuse an unknown suffix before solving starts."""
    endings = [*choices("picture"), *other_endings]
    if name is not None and os.path.splitext(name)[1].lower() not in endings:
        raise InputError(f"{name}: the name must end in {' or '.join(endings)}")
