"""Solution files that other solvers wrote for an exported model.

All of them list `x_ROW_COL` with a value, and most leave out zeros. They differ in what else
stands on the line, and in how they say whether the solution is optimal.
"""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from placebots.formats.text import Line, Text
from placebots.values.board import Cell
from placebots.values.status import Status

TOLERANCE = 1e-6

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
    # HiGHS's table: number, status, lower bound, upper bound, value, dual value, type, name.
    rf"\d+\s+([A-Z]{{2}}\s+)?\S+\s+\S+\s+{VALUE}(\s+{NUMBER})?(\s+[a-z]+)?\s+{NAME}",
]
MENTION = re.compile(r"(?<!\w)x_\d+_\d+(?!\w)", re.IGNORECASE)
# Where HiGHS goes on to list the same names with their dual values.
DUALS = re.compile(r"^\W*Dual solution values", re.MULTILINE)
# The solver's verdict, in CBC's first line or after the others' label.
STATUS = re.compile(
    r"^\W*(?P<cbc>.*) - objective value|^\W*(model |solution )?status\b[\s:,;\"]*(?P<other>.*)",
    re.IGNORECASE | re.MULTILINE,
)
OBJECTIVE = re.compile(rf"objective(?::\s+\w+| value)?[\s:=]+({NUMBER})(?![,\d])", re.IGNORECASE)
# What a status claims; the first that fits counts, and any other claims only a placement.
CLAIMS = {
    r"no integer solution|undefined": Status.UNKNOWN,
    r"infeasible|integer empty": Status.INFEASIBLE,
    r"^(integer )?optimal(?! \(within gap)": Status.OPTIMAL,
}
NO_SOLUTION = re.compile(r"no solution available|Primal solution values\W+None")
GUROBI_CLAIMS = {2: Status.OPTIMAL, 3: Status.INFEASIBLE, 4: Status.INFEASIBLE}


@dataclass(frozen=True)
class Solution:
    """A solver's solution file, as `read_answers` gives it and `check` takes it.

    Attributes
    ----------
    claimed, objective
        The status and the value that the file states. Nothing here has been checked.
    values, robots
        The value of each cell's variable, and the cells on which it is above one half.
    """

    claimed: Status
    values: dict[Cell, float]
    objective: float | None = None  # negated, if the model was an MPS file that maximises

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
    return any(pattern.search(text.content) for pattern in (MENTION, STATUS, OBJECTIVE))


def parse_solution(text: Text) -> Solution:
    if text.content.lstrip().startswith("{"):
        return _gurobi_json(text)
    primal = Text(text.name, DUALS.split(text.content)[0])
    claimed = _claim(primal.content)
    if claimed in (Status.INFEASIBLE, Status.UNKNOWN):  # any values are those of an LP
        return Solution(claimed, {})
    values: dict[Cell, float] = {}
    for line, cell, value in _entries(primal):
        if cell in values:
            raise text.error(line, "x_{}_{} is given twice; keep one solution".format(*cell))
        values[cell] = value
    stated = OBJECTIVE.search(primal.content)
    objective = float(stated[1]) if stated else None
    if not values and objective != 0:
        raise text.error(None, "no variable is named x_ROW_COL, as in a model from `export`")
    return Solution(claimed, values, objective)


def _claim(content: str) -> Status:
    """A file with no status claims to be optimal, as any bare placement does."""
    claimed = Status.OPTIMAL
    if found := STATUS.search(content):
        status = (found["cbc"] or found["other"] or "").lower()
        fitting = (claim for words, claim in CLAIMS.items() if re.search(words, status))
        claimed = next(fitting, Status.FEASIBLE)
    if claimed != Status.INFEASIBLE and NO_SOLUTION.search(content):
        return Status.UNKNOWN
    return claimed


def _entries(text: Text) -> Iterator[tuple[Line, Cell, float]]:
    patterns = [re.compile(entry, re.IGNORECASE) for entry in ENTRIES]
    for line in text.lines():
        words = line.text.replace('"', "").strip().strip(",; \t")
        if words.startswith("#") or not MENTION.search(words):
            continue
        found = next(filter(None, (pattern.fullmatch(words) for pattern in patterns)), None)
        if found is None:
            raise text.error(line, f"expected x_ROW_COL and its value, found {line.quoted()}")
        cell = int(found["row"]), int(found["col"])
        yield line, cell, float(found["value"].replace(",", "."))


def _gurobi_json(text: Text) -> Solution:
    try:
        record = json.loads(text.content)
        info = record["SolutionInfo"]
        claimed = GUROBI_CLAIMS.get(int(info["Status"]), Status.FEASIBLE)
        if not int(info.get("SolCount", 0)):
            return Solution(
                Status.INFEASIBLE if claimed == Status.INFEASIBLE else Status.UNKNOWN, {}
            )
        values = {}
        for variable in record.get("Vars", ()):
            if found := re.fullmatch(NAME, variable["VarName"]):
                values[int(found["row"]), int(found["col"])] = float(variable["X"])
        return Solution(claimed, values, float(info["ObjVal"]))
    except json.JSONDecodeError as error:
        raise text.error(Line(error.lineno, ""), f"broken JSON: {error.msg}") from None
    except (KeyError, TypeError, ValueError) as error:
        raise text.error(None, f"this is no solution as Gurobi writes it: {error!r}") from None
