"""Checking an answer that was made elsewhere: a saved result, a placement or a judge's output."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

from placebots.api.result import Agreement, CheckedCount, Result, as_result, result_of
from placebots.errors import InputError
from placebots.io.answers import StatedAnswer
from placebots.io.drawings import Drawing, parse_drawing
from placebots.io.migrations import migrated
from placebots.io.saved import FalseSummary, check_schema, recorded_reading
from placebots.io.solutions import Solution, is_binary
from placebots.limits import Limits, now
from placebots.model.board import OPEN, PIN, Board, Cell, Cells, is_open, repaint
from placebots.model.claim import Claim, Status
from placebots.model.count import Count
from placebots.model.rules import Rules, checked_rules
from placebots.model.settings import Settings
from placebots.model.tables import exact
from placebots.problem import Problem, Shape
from placebots.run.attempt import plain_cells
from placebots.run.completion import completed
from placebots.run.methods import Method
from placebots.run.plan import admit
from placebots.run.problems import floor_of, problem_of
from placebots.run.runner import Run
from placebots.text import plain
from placebots.verifier import Rejected, Verdict, placement_value, read_cells, recheck


def first_fault(answer: StatedAnswer, results: Sequence[Result]) -> str | None:
    """One proved result settles it. Without one, any result's value or bound may refute it."""
    proved = [result for result in results if result.proved]
    return next(filter(None, (fault(answer, result) for result in proved[:1] or results)), None)


def fault(answer: StatedAnswer, result: Result) -> str | None:
    """What `result` proves wrong with it. A placement may be any legal one that has the value."""
    if answer.value is None:
        if result.status in (Status.OPTIMAL, Status.FEASIBLE):
            return f"it says infeasible, but a legal placement has {plain(result.value)}"
        return None
    says = f"it says {plain(answer.value)}, but"
    if result.status == Status.INFEASIBLE:
        return f"{says} no placement is legal"
    if result.status == Status.OPTIMAL and answer.value != result.value:
        return f"{says} the optimum is {plain(result.value)}"
    sense = result.rules.aim.sense
    reached = result.value if result.status == Status.FEASIBLE else None
    if reached is not None and sense * answer.value < sense * reached:
        return f"{says} a legal placement has {plain(reached)}"
    if result.bound is not None and sense * answer.value > sense * result.bound:
        return f"{says} the proved bound is {plain(result.bound)}"
    if answer.robots is None:
        return None
    claim = completed(Problem(result.board, result.rules), Claim(Status.FEASIBLE, answer.robots))
    if claim.claimed == Status.UNKNOWN:
        return f"its placement could not be checked: {claim.reason}"
    try:
        if claim.placement is None:
            raise Rejected(claim.reason)
        value = exact(placement_value(result.board, result.rules, claim.placement))
    except Rejected as error:
        return f"its placement is illegal (cells count from 0 here): {error}"
    return None if value == answer.value else f"{says} its placement has {plain(value)}"


PLACEMENT = Method("placement")
LIGHT_UP = Rules(goal="guard")


def check(
    board: Board,
    answer: Result
    | Count
    | Mapping[str, Any]
    | FalseSummary
    | Drawing
    | Solution
    | Board
    | str
    | Iterable[Cell],
    *,
    rules: Rules | None = None,
    time_limit: float | None = None,
    puzzle: bool | None = None,
) -> Result:
    """Recheck a result from its certificate alone, or prove or refute a placement.

    Parameters
    ----------
    board
        The map.
    answer
        A `Result`, a `Count`, or the stored dict of one; the robots' cells; a map with robots
        drawn as `R`; the word `infeasible`; or one of the answers from `read_answers`. A placement
        claims to be optimal.
    rules
        A result is checked under the rules that it records. If you give rules, they must be those.
    time_limit
        Seconds for finding or checking the certificate.
    puzzle
        Whether the board is a Light Up puzzle; by default, whether it has clues. Under the goal
        `guard` and no other rule, its lamps claim only to be legal, and not to be the fewest.

    Returns
    -------
    Result
        With the status `invalid`, and a reason, if anything in the answer is false. For a count
        it is a `CheckedCount`.

    Raises
    ------
    InputError
        If the answer is none of these kinds.

    Examples
    --------
    >>> placebots.check(placebots.Board.parse("oo\\no*"), [(0, 0)]).reason
    '1 is not optimal: a better placement has 2'
    """
    checked_rules(rules, board)
    settings = Settings(time_limit)
    puzzle = bool(board.clues) if puzzle is None else puzzle
    answer = opened(board, answer, puzzle)
    if isinstance(answer, dict):
        return _check_saved(board, answer, rules, settings)
    problem = problem_of(board, rules, time_limit, own_cells(board, answer))
    board = problem.board
    if isinstance(answer, FalseSummary):
        return _invalid(problem, "verify", answer.reason)
    # A cover is found on a board of any size.
    admit(problem, [] if Shape.MATCHING in problem.structure else [PLACEMENT])
    claimed = Status.FEASIBLE if puzzle and problem.rules == LIGHT_UP else Status.OPTIMAL
    try:
        result = _check_claim(problem, claim_in(board, answer, claimed), settings)
    except Rejected as error:
        result = _invalid(problem, PLACEMENT.name, str(error))
    if reason := _false_figure(answer, result):
        return replace(result, status=Status.INVALID, reason=reason)
    if isinstance(answer, Solution) and not answer.has_status and result.status == Status.INVALID:
        return _with_hint(problem, answer, result, settings)
    return result


def own_cells(board: Board, answer: object) -> Iterable[Cell]:
    """Where a user's list puts its robots on a plan, which need not be on the grid of sites."""
    if board.frame and board.frame.original and isinstance(answer, Solution | list | tuple):
        with suppress(Rejected):  # the verifier says later what is wrong
            return read_cells(board, claim_in(board, answer, Status.FEASIBLE).placement)
    return ()


def opened(board: Board, answer: Any, puzzle: bool = False) -> Any:
    """Any answer as a stored record, a `FalseSummary`, a `Drawing`, a `Solution` or cells."""
    if isinstance(answer, Result | Count):
        return answer.to_dict()
    if isinstance(answer, Agreement) or (isinstance(answer, Mapping) and "results" in answer):
        raise InputError("this is an agreement of several results; check each of its results")
    if isinstance(answer, Mapping):
        return dict(answer)
    if isinstance(answer, str):
        return parse_drawing(answer, board, puzzle)
    if isinstance(answer, Board):
        return Drawing(answer)
    if not isinstance(answer, Iterable | Solution | FalseSummary):
        raise InputError(f"expected a result, a drawing or cells, not {type(answer).__name__}")
    return answer


def claim_in(board: Board, answer: Any, claimed: Status) -> Claim:
    """What a drawing, a solution or cells claim. Raises Rejected if they do not fit the board."""
    if isinstance(answer, FalseSummary):
        raise Rejected(answer.reason)
    if isinstance(answer, Drawing):
        if answer.board is None:
            return Claim(Status.INFEASIBLE)
        if difference := _difference(board, answer.board):
            raise Rejected(f"the drawing is of another map: {difference}")
        return Claim(claimed if answer.stated is None else Status.OPTIMAL, answer.board.pins)
    if not isinstance(answer, Solution):
        return Claim(claimed, answer if isinstance(answer, Cells) else plain_cells(answer))
    for (row, col), value in answer.values.items():
        if not is_open(board, row, col):
            raise Rejected(f"x_{row}_{col} is no open cell, so the solution is of another map")
        if not is_binary(value):
            raise Rejected(f"x_{row}_{col} is {value:.9g}, not 0 or 1")
    if answer.claimed in (Status.OPTIMAL, Status.FEASIBLE):
        return Claim(answer.claimed, answer.robots)
    return Claim(answer.claimed, reason="the solver found no solution")


def recheck_record(
    board: Board, record: dict[str, Any], wanted: Rules | None, time_limit: float | None = None
) -> tuple[Rules, Verdict]:
    """The one way in for a stored result or count, of any release."""
    check_schema(record)
    return recheck(board, migrated(board, record), wanted, Limits.of(time_limit).deadline)


def _invalid(problem: Problem, method: str, reason: str) -> Result:
    return as_result(problem, method, Claim(Status.OPTIMAL), Verdict(Status.INVALID, reason))


def _check_claim(problem: Problem, claim: Claim, settings: Settings) -> Result:
    with Run(problem, settings) as run:
        run.load(PLACEMENT)
        return result_of(run, PLACEMENT, claim)


def _false_figure(answer: object, result: Result) -> str | None:
    """What is wrong with the value that a drawing or a solution states."""
    if isinstance(answer, Drawing) and answer.board and answer.stated is not None:
        return None if result.status == Status.INVALID else fault(answer.stated, result)
    if not isinstance(answer, Solution) or result.status != Status.OPTIMAL:
        return None
    if answer.contradicts(float(result.value or 0)):
        stated = f"the file gives the objective as {answer.objective:.9g}, not {result.value}"
        return f"{stated}; are the rules the same?"
    return None


def _with_hint(problem: Problem, solution: Solution, result: Result, settings: Settings) -> Result:
    """A file with no status may not mean the claim that is read into it, so the reason says so."""
    if result.better is not None:
        hint = "The file holds no status, so it is taken to claim an optimum"
    elif solution.is_cbc_csv:
        hint = "CBC's CSV holds no status, and is written for an infeasible model too"
        if _check_claim(problem, Claim(Status.INFEASIBLE), settings).status == Status.INFEASIBLE:
            hint += "; it is proved that this one is infeasible"
    else:
        return result
    return replace(result, reason=f"{result.reason}. {hint}")


def _difference(board: Board, drawing: Board) -> str | None:
    if (board.rows, board.cols) != (drawing.rows, drawing.cols):
        return f"it is {drawing.rows}×{drawing.cols}"
    ours = repaint(board, drawing.pins, PIN).cells.replace(bytes([PIN]), bytes([OPEN]))
    theirs = drawing.cells.replace(bytes([PIN]), bytes([OPEN]))
    if ours != theirs:
        at = next(at for at, (a, b) in enumerate(zip(ours, theirs, strict=True)) if a != b)
        return f"it differs at {divmod(at, board.cols)}"
    if strange := set(drawing.clues) - set(board.clues):  # it may leave the numbers out
        return f"it has another clue at {min(strange)[0]}"
    return None


def _check_saved(
    board: Board, record: dict[str, Any], wanted: Rules | None, settings: Settings
) -> Result:
    began = now()
    if board.frame and board.frame.original and not board.reading.floor:
        reading = recorded_reading(record)
        board = replace(board, reading=replace(board.reading, legacy=reading.legacy))
        board = floor_of(board) if reading.floor else board
    wanted = wanted and problem_of(board, wanted, settings.time_limit).rules
    rules, verdict = recheck_record(board, record, wanted, settings.time_limit)
    claim = Claim(seconds={"verify": now() - began})
    method = "count" if "placements" in record else str(record.get("method"))
    result = as_result(Problem(board, rules), method, claim, verdict)
    if reason := false_statement(record, result):
        result = _invalid(Problem(board, rules), method, reason)
        verdict = replace(verdict, count=None)
    if "placements" not in record:
        return replace(result, claimed=str(record.get("claimed")))
    result = replace(result, claimed=Status.OPTIMAL if record.get("proved") else Status.FEASIBLE)
    return CheckedCount(**_fields_of(result) | _fields_of(verdict.count))


def false_statement(record: dict[str, Any], result: Result) -> str | None:
    """The verifier knows only cells. What the record derives from them must come out the same."""
    board, reading = result.board, recorded_reading(record)
    hint = "" if reading == board.reading else f"; it was read with {reading}"
    if record.get("board") != board.sha256:
        return f"{result.reason}, or to this one read with {reading}" if hint else None
    if result.status == Status.INVALID and result.better is None:
        return None
    true = {
        "positions": None if result.positions is None else [*map(list, result.positions)],
        "unit": board.frame and board.frame.unit,
    }
    if any(record.get(name, true[name]) != true[name] for name in true):
        return f"the result's positions are not those of its cells on this map{hint}"
    is_decided = result._certificate is not None or record.get("certificate") is None
    if "unmet" in record and is_decided and record["unmet"] != [*map(list, result.unmet)]:
        return "the result's unmet cells are not those that too few sites see"
    return None


def _fields_of(value: Result | Count | None) -> dict[str, Any]:
    return {each.name: getattr(value, each.name) for each in fields(value)} if value else {}
