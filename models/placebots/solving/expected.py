"""Is someone else's answer, as a judge's output gives it, the right one?"""

from collections.abc import Sequence

from placebots.formats.answers import StatedAnswer, plain
from placebots.values.goals import GOALS
from placebots.values.numbers import exact
from placebots.values.result import Result
from placebots.values.status import Status
from placebots.verifier import Rejected, placement_value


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
    sense = GOALS[result.rules.goal].sense
    reached = result.value if result.status == Status.FEASIBLE else None
    if reached is not None and sense * answer.value < sense * reached:
        return f"{says} a legal placement has {plain(reached)}"
    if result.bound is not None and sense * answer.value > sense * result.bound:
        return f"{says} the proved bound is {plain(result.bound)}"
    if answer.robots is None:
        return None
    try:
        value = exact(placement_value(result.board, result.rules, answer.robots))
    except Rejected as error:
        return f"its placement is illegal (cells count from 0 here): {error}"
    return None if value == answer.value else f"{says} its placement has {plain(value)}"
