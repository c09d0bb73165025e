"""How the verifier says no, and what it understands."""

import reprlib
import time

from placebots.model.board import Board
from placebots.model.rules import RULES_OF_MAPS, Rules

# A field or a goal that is added to `Rules` is refused until it is implemented and listed here.
UNDERSTOOD_RULES = frozenset(
    {"piece", "moves", "reach", "wrap", "per_block", "weights", "goal", "budget", "regions"}
    | {"demand", "sites", "constraints"}
)
UNDERSTOOD_GOALS = frozenset({"most", "guard", "dominate", "cover", "custom"})


class Rejected(Exception):
    """A placement or a certificate is false or malformed."""


class OutOfTime(Exception):
    """The deadline passed before the certificate was checked to its end."""


def check_understood(board: Board, rules: Rules) -> None:
    for name in rules.changed:
        if board.edges is not None and name in RULES_OF_MAPS:
            raise Rejected(f"the verifier does not implement the rule {name} on a graph")
        if name not in UNDERSTOOD_RULES:
            raise Rejected(f"the verifier does not implement the rule {name}")
    if rules.constraints is not rules.stated:
        raise Rejected("the verifier takes constraints as data, and runs no code")
    if rules.goal not in UNDERSTOOD_GOALS:
        raise Rejected(f"the verifier does not implement the goal {rules.goal}")


def check_time(deadline: float | None) -> None:
    if deadline is not None and time.monotonic() > deadline:
        raise OutOfTime


def brief(data: object) -> str:
    """Untrusted data, short enough for a message."""
    try:
        return reprlib.repr(data)[:80]
    except ValueError:  # Python prints no integer of thousands of digits
        return "a huge number"
