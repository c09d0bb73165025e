"""Is someone else's answer, as a judge's output gives it, the right one?"""

from placebots.formats.answers import Answer, plain
from placebots.values.result import Result
from placebots.values.rules import exact
from placebots.verifier import Rejected, placement_value


def fault(answer: Answer, result: Result) -> str | None:
    """What `result` proves wrong with it. A placement may be any legal one that has the value."""
    says = f"it says {plain(answer.value)}, but"
    if result.status == "optimal" and answer.value != result.value:
        return f"{says} the optimum is {plain(result.value)}"
    sign = -1 if result.rules.goal == "guard" else 1
    reached = result.value if result.status == "feasible" else None
    if reached is not None and sign * answer.value < sign * reached:
        return f"{says} a legal placement has {plain(reached)}"
    if result.bound is not None and sign * answer.value > sign * result.bound:
        return f"{says} the proved bound is {plain(result.bound)}"
    if answer.robots is None:
        return None
    try:
        value = exact(placement_value(result.board, result.rules, answer.robots))
    except Rejected as error:
        return f"its placement is illegal (cells count from 0 here): {error}"
    return None if value == answer.value else f"{says} its placement has {plain(value)}"
