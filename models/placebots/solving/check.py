"""Checking an answer that was made elsewhere: a saved result, or a placement."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from placebots.formats.saved import check_schema
from placebots.prover import Proof
from placebots.reduction.problem import Problem, beyond_matching
from placebots.solving.attempt import plain_cells
from placebots.solving.catalog import Method, admit
from placebots.solving.claim import Claim
from placebots.solving.judge import judge, weigh
from placebots.solving.options import Options
from placebots.solving.solve import prove_here
from placebots.values.board import OPEN, PIN, Board, Cell, repaint
from placebots.values.errors import InputError
from placebots.values.result import Agreement, Result
from placebots.values.rules import Rules, exact, to_json, with_checked_weights
from placebots.verifier import Rejected, placement_value, read_cells

PLACEMENT = Method("placement", "place")


def check(
    board: Board,
    answer: Result | Mapping[str, Any] | Board | str | Iterable[Cell],
    *,
    rules: Rules | None = None,
    time_limit: float | None = None,
) -> Result:
    """Recheck a result from its certificate alone, or judge cells or a map with robots as `R`.

    A result is checked under the rules that it records; `rules`, if given, must be those.
    """
    given, options = with_checked_weights(rules, board), Options(time_limit)
    if isinstance(answer, Result):
        answer = answer.to_dict()
    if isinstance(answer, Agreement) or (isinstance(answer, Mapping) and "results" in answer):
        raise InputError("this is an agreement of several results; check each of its results")
    if not isinstance(answer, Board | Iterable):
        raise InputError(f"expected a result, a drawing or cells, not {type(answer).__name__}")
    if isinstance(answer, Mapping):
        return _saved(board, dict(answer), None if rules is None else given)
    admit(board, given, [PLACEMENT] if beyond_matching(given) else [])
    if isinstance(answer, str):
        answer = Board.parse(answer)
    if isinstance(answer, Board):
        if difference := _difference(board, answer):
            return replace(_rejected(board, given, difference), method=PLACEMENT.name)
        answer = answer.pins
    claim = Claim("optimal", plain_cells(answer))
    if time_limit is None and not beyond_matching(given):
        prove = partial(prove_here, Problem(board, given))
        return judge(board, given, PLACEMENT.name, claim, prove)
    from placebots.solving.supervised import supervise

    with supervise(board, given, options, PLACEMENT) as supervisor:
        return judge(board, given, PLACEMENT.name, claim, supervisor.prove)


def _rejected(board: Board, rules: Rules, reason: str) -> Result:
    return Result(
        board=board, rules=rules, method="", status="invalid", claimed="optimal", reason=reason
    )


def _difference(board: Board, drawing: Board) -> str | None:
    if (board.rows, board.cols) != (drawing.rows, drawing.cols):
        return f"the drawing is of another map: it is {drawing.rows}×{drawing.cols}"
    ours = repaint(board, drawing.pins, PIN).cells.replace(bytes([PIN]), bytes([OPEN]))
    theirs = drawing.cells.replace(bytes([PIN]), bytes([OPEN]))
    if ours == theirs:
        return None
    at = next(at for at, (a, b) in enumerate(zip(ours, theirs, strict=True)) if a != b)
    return f"the drawing is of another map: it differs at {divmod(at, board.cols)}"


def _saved(board: Board, record: dict[str, Any], wanted: Rules | None) -> Result:
    check_schema(record)
    rules = wanted or Rules()
    try:
        if record.get("board") != board.sha256:
            raise Rejected("the result belongs to another map")
        rules = _recorded_rules(board, record, wanted)
        admit(board, rules)
        result = replace(_rejected(board, rules, ""), **_facts(board, rules, record))
        for name in ("value", "bound"):
            said, true = record.get(name), to_json(getattr(result, name))
            if isinstance(said, bool) or said != true:
                raise Rejected(f"the result states the {name} {said!r}, but it shows {true}")
        if record.get("status") == "optimal" != result.status:
            raise Rejected(f"the result says optimal, but that is false: {result.reason}")
    except Rejected as error:
        result = _rejected(board, rules, str(error))
    return replace(result, method=str(record.get("method")), claimed=str(record.get("claimed")))


def _recorded_rules(board: Board, record: dict[str, Any], wanted: Rules | None) -> Rules:
    try:
        rules = with_checked_weights(Rules(**record["rules"]), board)
    except (InputError, KeyError, TypeError) as error:
        raise Rejected(f"the result's rules are malformed: {error}") from None
    if wanted is not None and wanted != rules:
        other = "other weights" if str(wanted) == str(rules) else f"{rules}, not {wanted}"
        raise Rejected(f"the result is for {other}")
    return rules


def _facts(board: Board, rules: Rules, record: dict[str, Any]) -> dict[str, Any]:
    """The fields of a result that the record's placements and certificate bear out."""
    robots, better = (
        None if record.get(name) is None else read_cells(board, record[name])
        for name in ("placement", "better")
    )
    value = None if robots is None else placement_value(board, rules, robots)
    facts = {
        "_placement": robots,
        "value": None if value is None else exact(value),
        "status": "unknown" if value is None else "feasible",
        "reason": f"the result holds no {'placement' if value is None else 'certificate'}",
    }
    if record.get("certificate") is None:
        return facts
    proof = Proof(record["certificate"], better)
    return facts | {"reason": None} | weigh(board, rules, str(record.get("claimed")), value, proof)
