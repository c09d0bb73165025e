"""A result in a few words, for pictures and explanations."""

from decimal import Decimal
from fractions import Fraction

from placebots.api.result import Result
from placebots.model.board import Board
from placebots.model.claim import Status
from placebots.model.rules import GOALS, PLAIN, Rules
from placebots.model.tables import Number, by_index, exact
from placebots.text import counted, plain

MAX_FIGURE = 6  # characters of a number that is still written in full


def robot_word(board: Board, rules: Rules = PLAIN) -> str:
    """A board with clues is a Light Up puzzle."""
    if rules.is_sensor:
        return "sensor"
    return "lamp" if board.clues else "robot"


def brief(number: Number | Fraction) -> str:
    """In full if that is short, and else to four digits."""
    in_full = plain(exact(number) if isinstance(number, Fraction) else number)
    return in_full if len(in_full) <= MAX_FIGURE else f"{float(Decimal(in_full)):.4g}"


def _grouped(number: Number) -> str:
    return f"{Decimal(number):,f}"


def placement_in_words(result: Result) -> str:
    """Such as `2 robots of weight 5.5`, or `3 robots watching 40 of 64 open cells`."""
    if result.status == Status.INFEASIBLE:
        return "No placement is legal"
    if result.placement is None:
        return "No placement found"
    robots = counted(len(result.placement), robot_word(result.board, result.rules))
    if result.value is None:
        return robots
    is_weighted = result.rules.weights is not None
    if not GOALS[result.rules.goal].counts_watched_cells:
        return f"{robots} of weight {_grouped(result.value)}" if is_weighted else robots
    if is_weighted:
        return f"{robots} watching a weight of {_grouped(result.value)}"
    if result.rules.demand is not None:
        wanted = len(result.board.cells) - by_index(result.rules.demand, result.board).count(0)
        return f"{robots} meeting the demand of {result.value:,} of {counted(wanted, 'cell')}"
    return f"{robots} watching {result.value:,} of {counted(result.board.open_cells, 'open cell')}"


def doubt(result: Result) -> str | None:
    """What is known of a result that is not proved."""
    if result.proved:
        return None
    if result.bound is None or result.status == Status.INVALID:
        return result.reason
    if result.value is None:
        return f"no placement beats {_grouped(result.bound)}"
    low, high = sorted([result.value, result.bound])
    return f"the optimum is between {_grouped(low)} and {_grouped(high)}"
