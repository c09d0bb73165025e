"""Is someone else's answer, as a judge's output gives it, the right one?"""

from placebots.formats.answers import Answer, plain
from placebots.result import Result
from placebots.rules import exact
from placebots.verifier import Rejected, placement_value


def fault(answer: Answer, proved: Result) -> str | None:
    """What is wrong with it. A placement may be any legal one that reaches the optimum."""
    if answer.value != proved.value:
        return f"it says {plain(answer.value)}, but the optimum is {plain(proved.value)}"
    if answer.robots is None:
        return None
    try:
        value = exact(placement_value(proved.board, proved.rules, answer.robots))
    except Rejected as error:
        return f"its placement is illegal (cells count from 0 here): {error}"
    if value != proved.value:
        return f"its placement has {plain(value)}, but the optimum is {plain(proved.value)}"
    return None
