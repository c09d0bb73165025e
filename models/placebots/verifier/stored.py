"""The verdict on a stored result or count, from its placements and its certificate alone."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from placebots.model.board import Board, Cells
from placebots.model.claim import Claim, Status
from placebots.model.count import Count
from placebots.model.rules import PLAIN, Rules, checked_rules
from placebots.model.tables import exact, to_json
from placebots.verifier.counting import check_count
from placebots.verifier.placement import placement_value
from placebots.verifier.reading import read_placement
from placebots.verifier.refusals import UNDERSTOOD_RULES, OutOfTime, Rejected, brief
from placebots.verifier.verdict import UNCHECKED, Verdict, judge, with_certificate

Record = Mapping[str, Any]


def recheck(
    board: Board, record: Record, wanted: Rules | None, deadline: float | None
) -> tuple[Rules, Verdict]:
    """The rules that the record names, which must be `wanted` if given, and what it proves."""
    rules = wanted or PLAIN
    try:
        if record.get("board") != board.sha256:
            raise Rejected("the result belongs to another map")
        rules = _recorded_rules(board, record, wanted)
        if "placements" in record:
            return rules, _verdict_on_count(board, rules, record, deadline)
        verdict = _verdict(board, rules, record, deadline)
        _check_statements(record, verdict)
    except Rejected as error:
        verdict = Verdict(Status.INVALID, str(error))
    except OutOfTime:
        verdict = UNCHECKED
    return rules, verdict


def _recorded_rules(board: Board, record: Record, wanted: Rules | None) -> Rules:
    stored = record.get("rules")
    if not isinstance(stored, Mapping):
        raise Rejected(f"the result's rules are malformed: {brief(stored)} is not an object")
    for name in stored:
        if name not in UNDERSTOOD_RULES:
            raise Rejected(f"the verifier does not implement the rule {brief(name)}")
    try:
        rules = checked_rules(Rules(**stored), board)
    except (ValueError, RecursionError) as error:  # an InputError, or a value too odd to print
        raise Rejected(f"the result's rules are malformed: {str(error)[:300]}") from None
    if wanted is None or wanted == rules:
        return rules
    if str(wanted) != str(rules):
        raise Rejected(f"the result is for {rules}, not {wanted}")
    other = next(name for name in rules.changed if getattr(rules, name) != getattr(wanted, name))
    raise Rejected(f"the result is for other {'demands' if other == 'demand' else other}")


def _verdict(board: Board, rules: Rules, record: Record, deadline: float | None) -> Verdict:
    verdict = _placed(board, rules, record.get("placement"), record.get("assignment"), deadline)
    if (certificate := record.get("certificate")) is not None:
        verdict = with_certificate(board, rules, verdict, certificate, deadline)
    elif verdict.reason is None:
        verdict = replace(verdict, reason="the result holds no certificate")
    better = _placed(board, rules, record.get("better"), record.get("better_assignment"), deadline)
    if better.placement is None:
        return verdict
    verdict = judge(rules, _claim(record), verdict, better)
    if verdict.better is None:
        raise Rejected("the placement that the result calls better does not beat its own")
    return verdict


def _placed(
    board: Board, rules: Rules, placement: object, assignment: object, deadline: float | None
) -> Verdict:
    if placement is None:
        if assignment:
            raise Rejected("the result holds an assignment, but no placement")
        return Verdict(Status.UNKNOWN, "the result holds no placement")
    robots = read_placement(board, placement, assignment)
    value = placement_value(board, rules, robots, deadline)
    return Verdict(Status.FEASIBLE, placement=robots, value=value)


def _verdict_on_count(
    board: Board, rules: Rules, record: Record, deadline: float | None
) -> Verdict:
    """With the first of the listed placements. It is optimal only if the list is complete."""
    placements = _placements(board, record["placements"], record.get("assignments"))
    witnesses = _placements(board, record.get("witnesses", []), record.get("witness_assignments"))
    _check_figure(record, "count", Fraction(len(placements)))
    try:
        count = check_count(
            board, rules, placements, record.get("certificate"), deadline, witnesses
        )
    except OutOfTime:
        return Verdict(Status.UNKNOWN, "the time limit ended the check of the certificate")
    value = None if count.value is None else Fraction(count.value)
    _check_figure(record, "value", value)
    if "distinct" in record:
        _check_figure(record, "distinct", Fraction(count.distinct))
    if not count.proved and record.get("proved") is not False:
        raise Rejected("the count says that it is proved, but another placement is not ruled out")
    count = replace(count, unique=_uniqueness(record, count))
    first = placements[0] if placements else None
    if count.proved:
        status = Status.OPTIMAL if placements else Status.INFEASIBLE
        verdict = Verdict(status, placement=first, value=value, bound=value, count=count)
    else:
        status = Status.FEASIBLE if placements else Status.UNKNOWN
        verdict = Verdict(status, count.reason, first, value, count=count)
    if "status" in record:  # a checked count also has the fields of a result
        _check_figure(record, "bound", verdict.bound)
        _check_status(record, verdict)
        if record.get("placement") != (None if first is None else first.to_json()):
            raise Rejected("the count's placement is not the first of its list")
        if (record.get("assignment") or {}) != dict(first.assignment if first is not None else ()):
            raise Rejected("the count's assignment is not the first of its list")
    return verdict


def _uniqueness(record: Record, count: Count) -> bool | None:
    """As far as the record speaks of it, and shows it."""
    said = record.get("unique")
    if said is None or said is count.unique:
        return said
    if said is not False:
        raise Rejected("the count says unique, but does not show just one legal placement")
    if count.unique is None and "witnesses" not in record:
        return None  # counts of that age stored no second solution, so this is left open
    raise Rejected("the count says not unique, but does not show a second legal placement")


def _placements(board: Board, stored: object, assignments: object) -> list[Cells]:
    if not isinstance(stored, list):
        raise Rejected(f"{brief(stored)} is not a list of placements")
    assignments = [None] * len(stored) if assignments is None else assignments
    if not isinstance(assignments, list) or len(assignments) != len(stored):
        raise Rejected("the count does not hold one assignment for each placement")
    return [read_placement(board, *each) for each in zip(stored, assignments, strict=True)]


def _claim(record: Record) -> Claim:
    """A result that says `feasible` claims no more, whatever its solver made of rounded weights."""
    if record.get("status") == Status.FEASIBLE or record.get("claimed") not in list(Status):
        return Claim(Status.FEASIBLE)
    return Claim(Status(record["claimed"]))


def _check_statements(record: Record, verdict: Verdict) -> None:
    """The figures and the status in the record are those that were worked out again."""
    _check_figure(record, "value", verdict.value)
    if record.get("certificate") is not None and verdict.certificate is None:
        return  # time ran out, and the verdict rests on no certificate
    _check_figure(record, "bound", verdict.bound)
    _check_status(record, verdict)


def _check_status(record: Record, verdict: Verdict) -> None:
    """`invalid` and `error` speak of the method, and claim nothing of the map."""
    said = record.get("status")
    if said not in list(Status):
        raise Rejected(f"{brief(said)} is not a status")
    if said not in (verdict.status, Status.INVALID, Status.ERROR):
        fault = verdict.reason or f"it is {verdict.status}"
        raise Rejected(f"the result says {said}, but that is false: {fault}")


def _check_figure(record: Record, name: str, figure: Fraction | None) -> None:
    said = record.get(name)
    true = None if figure is None else to_json(exact(figure))
    if isinstance(said, bool) or said != true:
        raise Rejected(f"the result states the {name} {brief(said)}, but it shows {true}")
