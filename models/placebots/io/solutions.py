"""Parse the solution files that other solvers wrote for an exported model.

All of them list `x_ROW_COL` with a value, and most leave out zeros. They differ in what else
stands on the line, and in how they say whether the solution is optimal.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from placebots.errors import warn
from placebots.grids.reader import Line, Text
from placebots.model.board import Cell
from placebots.model.claim import Status

TOLERANCE = 1e-6

Entry = tuple[Line | None, Cell, float]
Report = tuple[str | None, float | None, Iterable[Entry]]  # a file's status, objective and values

NAME = r"x_(?P<row>\d{1,9})_(?P<col>\d{1,9})"
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
VALUE = rf"(?P<value>{NUMBER}|nan|[-+]?inf)"
ENTRIES = [
    # Gurobi, HiGHS and SCIP. The last two may add the column's number or cost.
    rf"{NAME}\s+{VALUE}(\s+\d+|\s+\(obj:.*\))?",
    # CBC's CSV, or what a script or a spreadsheet wrote.
    rf"{NAME}\s*[,;=:]\s*{VALUE}",
    rf"{NAME}\s*[;=:\s]\s*(?P<value>-?\d+,\d+(e[-+]?\d+)?)",
    # CBC, which stars a value outside its bounds, and GLPK, which stars an integer.
    rf"(\*\*\s*)?\d+\s+{NAME}\s+(\*\s+)?{VALUE}(\s+({NUMBER}|=)){{0,2}}",
    # Xpress, which calls a column C.
    rf"C\s+{NAME}\s+{VALUE}",
    # HiGHS's table: number, status, lower bound, upper bound, value, dual value, type, name.
    rf"\d+\s+([A-Z]{{2}}\s+)?\S+\s+\S+\s+{VALUE}(\s+{NUMBER})?(\s+[a-z]+)?\s+{NAME}",
]
NO_ENTRY = re.compile(r"#|[SDR]\s+x_")  # a comment, or Xpress's slack, dual value or reduced cost
MENTION = re.compile(r"(?<!\w)x_\d+_\d+(?!\w)", re.IGNORECASE)
# Where HiGHS goes on to list the same names with their dual values.
DUALS = re.compile(r"^\W*Dual solution values", re.MULTILINE)
# The solver's verdict, in CBC's first line or after the others' label.
STATUS = re.compile(
    r"^\W*(?P<cbc>.*) - objective value"
    r"|^\W*((model |solution )?status\b|MIP -)[\s:,;\"]*(?P<other>.*)",
    re.IGNORECASE | re.MULTILINE,
)
OBJECTIVE = re.compile(rf"objective(?::\s+\w+| value)?[\s:=]+({NUMBER})(?![,\d])", re.IGNORECASE)
# What a status claims; the first that fits counts, and any other claims only a placement.
CLAIMS = {
    r"no integer solution|undefined": Status.UNKNOWN,
    r"infeasible|integer empty": Status.INFEASIBLE,
    r"^(integer )?optimal(?! \(within gap|, tolerance)": Status.OPTIMAL,
}
NO_SOLUTION = re.compile(r"no solution available|Primal solution values\W+None")
CBC_CSV = re.compile(r"\W*name\W+solution\b", re.IGNORECASE)
CPLEX = re.compile(r"<CPLEXSolution")
GUROBI_STATUSES = {2: "optimal", 3: "infeasible", 4: "infeasible"}


@dataclass(frozen=True)
class Solution:
    r"""A solver's solution file, as `read_answers` gives it and `check` takes it.

    Attributes
    ----------
    claimed, objective
        The status and the value that the file states. Nothing here has been checked.
    values, robots
        The value of each cell's variable, and the cells on which it is above one half.
    has_status
        False if the file does not say how the solver ended. It then claims to be optimal.
    is_cbc_csv
        The file is CBC's CSV, which has no status, and has values even for an infeasible model.

    Examples
    --------
    >>> _ = pathlib.Path("model.sol").write_text("x_0_0 0\nx_0_1 1\n")
    >>> [(case, solution)] = placebots.read_answers("model.sol", [placebots.Board.parse("oo")])
    >>> list(solution.robots)
    [(0, 1)]
    """

    claimed: Status
    values: dict[Cell, float]
    objective: float | None = None  # negated, if the model was an MPS file that maximises
    has_status: bool = True
    is_cbc_csv: bool = False

    @property
    def robots(self) -> list[Cell]:
        return sorted(cell for cell, value in self.values.items() if value > 0.5)

    def contradicts(self, optimum: float) -> bool:
        """Whether the file calls another value optimal. A stopped solver's figure may be stale."""
        if self.claimed != Status.OPTIMAL or self.objective is None:
            return False
        return not math.isclose(abs(self.objective), abs(optimum), rel_tol=1e-5, abs_tol=1e-5)


def is_binary(value: float) -> bool:
    return abs(value) <= TOLERANCE or abs(value - 1) <= TOLERANCE


def is_solution(text: Text) -> bool:
    """Whether the text is a solver's, and neither a drawing nor a result of ours."""
    if text.content.lstrip().startswith(("{", "[")):
        return '"SolutionInfo"' in text.content
    return any(pattern.search(text.content) for pattern in (MENTION, STATUS, OBJECTIVE, CPLEX))


def parse_solution(text: Text) -> Solution:
    is_json = text.content.lstrip().startswith("{")
    read = _gurobi_json if is_json else _cplex_xml if CPLEX.search(text.content) else _listing
    status, objective, entries = read(text)
    # A file with no status claims to be optimal, as any bare placement does.
    words = "optimal" if status is None else status.lower()
    claimed = next((CLAIMS[each] for each in CLAIMS if re.search(each, words)), Status.FEASIBLE)
    if claimed in (Status.INFEASIBLE, Status.UNKNOWN):  # any values are those of an LP
        return Solution(claimed, {})
    values: dict[Cell, float] = {}
    for line, cell, value in entries:
        if cell in values:
            raise text.error(line, "x_{}_{} is given twice; keep one solution".format(*cell))
        values[cell] = value
    if not values and objective != 0:
        raise text.error(None, "no variable is named x_ROW_COL, as in a model from `export`")
    is_cbc_csv = bool(CBC_CSV.match(text.content))
    return Solution(claimed, values, objective, status is not None, is_cbc_csv)


def _listing(text: Text) -> Report:
    primal = Text(text.name, DUALS.split(text.content)[0])
    found = STATUS.search(primal.content)
    status = (found["cbc"] or found["other"] or "") if found else None
    if "infeasible" not in str(status).lower() and NO_SOLUTION.search(primal.content):
        status = "undefined"
    stated = OBJECTIVE.search(primal.content)
    return status, float(stated[1]) if stated else None, _entries(primal)


def _named(pairs: Iterable[tuple[str, str]]) -> Iterator[Entry]:
    """The robots' variables among pairs of a name and a value."""
    for name, value in pairs:
        if found := re.fullmatch(NAME, name):
            yield None, (int(found["row"]), int(found["col"])), float(value)


def _entries(text: Text) -> Iterator[Entry]:
    patterns = [re.compile(entry, re.IGNORECASE) for entry in ENTRIES]
    for line in text.lines():
        words = line.text.replace('"', "").strip().strip(",; \t")
        if NO_ENTRY.match(words) or not MENTION.search(words):
            continue
        found = next(filter(None, (pattern.fullmatch(words) for pattern in patterns)), None)
        if found is None:
            raise text.error(line, f"expected x_ROW_COL and its value, found {line.quoted()}")
        cell = int(found["row"]), int(found["col"])
        yield line, cell, float(found["value"].replace(",", "."))


def _gurobi_json(text: Text) -> Report:
    try:
        record = json.loads(text.content)
        info = record["SolutionInfo"]
        status = GUROBI_STATUSES.get(int(info["Status"]), "stopped")
        if not int(info.get("SolCount", 0)):
            return status if status == "infeasible" else "undefined", None, ()
        objective = float(info["ObjVal"])
        # Gurobi's status is also "optimal" when it stops at the gap that it was given.
        if not math.isclose(float(info.get("ObjBound", objective)), objective, abs_tol=1e-9):
            status = "stopped"
        pairs = [(each["VarName"], each["X"]) for each in record.get("Vars", ())]
        return status, objective, list(_named(pairs))
    except (KeyError, TypeError, ValueError) as error:
        raise text.error(None, f"this is no solution as Gurobi writes it: {error!r}") from None


def _cplex_xml(text: Text) -> Report:
    from xml.etree import ElementTree

    try:
        first, *others = ElementTree.fromstring(text.content.lstrip()).iter("CPLEXSolution")
        header = {key: value for each in first.iter("header") for key, value in each.items()}
        objective = float(header["objectiveValue"]) if "objectiveValue" in header else None
        variables = [each.attrib for each in first.iter("variable")]
        entries = list(_named((each["name"], each["value"]) for each in variables))
    except ElementTree.ParseError as error:
        raise text.error(Line(error.position[0], ""), f"broken XML: {error}") from None
    except (KeyError, ValueError) as error:
        raise text.error(None, f"this is no solution as CPLEX writes it: {error!r}") from None
    if others:
        warn(f"{text.name} holds {len(others) + 1} solutions, of which the first is checked")
    return header.get("solutionStatusString"), objective, entries
