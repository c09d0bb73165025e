from pathlib import Path

import numpy as np
import pytest

import placebots
from placebots import Agreement, Board, InputError, Result, Rules
from placebots.api.check import fault
from placebots.io.answers import StatedAnswer
from support import board

SMALL = board("oo/o*")


@pytest.mark.parametrize(
    "weights", [{(0, 0): 5, (0, 1): 7}, [{0: 5, 1: 7}], [{5, 7}], ["57"], [5, 7]], ids=str
)
def test_weights_that_are_no_table(weights):
    with pytest.raises(InputError, match="rows of numbers"):
        Rules(weights=weights)


@pytest.mark.parametrize(
    "call",
    [
        lambda: Board.parse(["oo", "o*"]),
        lambda: placebots.read(["maps.txt"]),
        lambda: placebots.check(SMALL, None),
        lambda: placebots.check(SMALL, Path("saved")),
        lambda: placebots.check(SMALL, placebots.verify(SMALL, ["kuhn"])),
        lambda: placebots.check(SMALL, placebots.verify(SMALL, ["kuhn"]).to_dict()),
    ],
)
def test_an_argument_of_the_wrong_kind_is_bad_input(call):
    with pytest.raises(InputError, match=r"expected a|agreement"):
        call()


def test_numpy_numbers_are_numbers():
    rules = Rules(weights=np.array([[5, 2], [2, 0]]))
    assert placebots.solve(SMALL, rules=rules, time_limit=np.int64(30)).value == 5


def test_an_agreement_is_true_only_if_it_agrees():
    assert placebots.verify(SMALL, ["kuhn", "matching"])
    assert not Agreement((placebots.check(SMALL, [(0, 0)]),))


@pytest.mark.parametrize(("goal", "value", "bound"), [("most", 3, 5), ("guard", 5, 3)])
def test_an_unproved_result_still_refutes_what_lies_outside_its_bounds(goal, value, bound):
    facts = {"method": "", "status": "feasible", "claimed": "", "value": value, "bound": bound}
    result = Result(board=SMALL, rules=Rules(goal=goal), **facts)
    assert [n for n in range(8) if not fault(StatedAnswer(n), result)] == [3, 4, 5]
