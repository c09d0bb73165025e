import json
import pickle

import pytest

import placebots
from placebots import InputError, Rules
from support import any_problem, board


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"piece": "pawn"}, "unknown piece 'pawn'; choose from rook"),
        ({"piece": ["rook"]}, "unknown piece"),
        ({"goal": "least"}, "unknown goal 'least'"),
        ({"goal": {}}, "unknown goal"),
        ({"wrap": 1}, "wrap must be true or false"),
        ({"reach": 0}, "reach must be a whole number from 1"),
        ({"reach": 1.5}, "reach must be a whole number"),
        ({"per_block": True}, "per-block must be a whole number"),
        ({"budget": -1}, "budget must be a whole number from 0"),
        ({"weights": "12"}, "rows of numbers"),
        ({"moves": [1, 2]}, "moves must be a list of pairs"),
        ({"moves": [[1, 2, 3]]}, "moves must be a list of pairs"),
        ({"moves": [[1, 0.5]]}, "each number in moves"),
        ({"moves": [[1, 10**7]]}, "each number in moves"),
        ({"moves": []}, "1 to 32 moves, not 0"),
        ({"moves": [[1, n] for n in range(33)]}, "1 to 32 moves, not 33"),
        ({"moves": [[0, 0]]}, "goes nowhere"),
        ({"moves": [[1, 2]], "piece": "queen"}, "leave out the piece queen"),
        ({"piece": "knight", "reach": 2}, "a knight has the reach 1"),
        ({"per_block": 2, "reach": 3}, "cannot be combined with a reach"),
        ({"per_block": 2, "piece": "king"}, "cannot be combined with a reach"),
        ({"per_block": 2, "goal": "guard"}, "with goal guard"),
        ({"per_block": 2, "goal": "cover", "budget": 1}, "with goal cover"),
        ({"goal": "cover"}, "needs a budget"),
        ({"piece": "sensor", "wrap": True}, "wrap is a rule about lines"),
        ({"piece": "sensor", "per_block": 2}, "per-block above 1 is a rule about lines"),
        ({"piece": "sensor", "moves": [[0, 1]]}, "leave out the piece sensor"),
        ({"piece": "sensor", "reach": float("nan")}, "reach must be a number above 0"),
        ({"demand": 1}, "goal most watches no cell"),
        ({"goal": "guard", "demand": [[1, 2]]}, "goal guard takes no demand above 1"),
        ({"goal": "dominate", "demand": 1.5}, "demand must be a whole number from 0 to 255"),
        ({"goal": "dominate", "demand": [[1, 256]]}, r"demand at \(0, 1\) must be a whole"),
        ({"sites": [[1], [0.5]]}, r"sites at \(1, 0\) must be 0 or 1, not 0.5"),
        ({"sites": [1, 0]}, "sites must be rows of numbers"),
        ({"regions": {"cells": [], "max": 1}}, "regions must be a list"),
        ({"regions": [{"max": 1}]}, "region 1: it must have the key 'cells'"),
        ({"regions": [5]}, "region 1: it must have the key 'cells'"),
        ({"regions": [{"cells": [], "most": 1}]}, "unknown key 'most'"),
        ({"regions": [{"cells": []}, {"cells": [], "min": -1}]}, "region 2: min must be"),
        ({"regions": [{"cells": [0, 0], "max": 1}]}, "cells must be a list of pairs"),
        ({"regions": [{"cells": [[0, -1]], "max": 1}]}, "each number in cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_meaningless_rules_are_refused_with_the_reason(given, why):
    with pytest.raises(InputError, match=why):
        Rules(**given)


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"regions": [{"cells": [[1, 0]], "max": 1}]}, r"\(1, 0\) is outside the 1×2 map"),
        ({"regions": [{"cells": [[0, 2]], "max": 1}]}, r"\(0, 2\) is outside the 1×2 map"),
        ({"sites": [[1], [1]]}, "the sites must be shaped like the map: 1×2"),
        ({"goal": "dominate", "demand": [[1]]}, "the demands must be shaped like the map"),
        ({"weights": [[1, -1]], "goal": "cover", "budget": 1}, r"\(0, 1\) is negative"),
    ],
)
def test_rules_that_do_not_fit_the_board(given, why):
    with pytest.raises(InputError, match=why):
        placebots.solve(board("oo"), rules=Rules(**given))


def test_arguments_that_are_no_board_and_no_rules():
    with pytest.raises(InputError, match="expected a Board, not str"):
        placebots.solve("oo")
    with pytest.raises(InputError, match="Rules, not dict"):
        placebots.solve(board("oo"), rules={"piece": "queen"})


def test_rules_come_back_from_json_and_from_a_pickle():
    for seed in range(300):
        rules = Rules(**any_problem(seed)[1])
        again = Rules(**json.loads(json.dumps(rules.to_dict())))
        assert again == rules == pickle.loads(pickle.dumps(rules))
        assert hash(again) == hash(rules)


def test_only_what_differs_is_stored():
    assert Rules(wrap=False, regions=[]).to_dict() == {}
    given = {"moves": [[1, 2]], "budget": 0, "regions": [{"cells": [[0, 1]], "min": 0}]}
    assert Rules(**given).to_dict() == given


def test_rules_keep_no_list_of_the_callers():
    given = {"weights": [[1]], "moves": [[1, 2]], "regions": [{"cells": [[0, 0]], "max": 1}]}
    rules = Rules(**given)
    before = json.dumps(given)
    for inner in (given["weights"][0], given["moves"][0], given["regions"][0]["cells"][0]):
        inner[0] = 7
    assert json.dumps(rules.to_dict()) == before


def test_rules_in_words():
    assert str(Rules()) == "plain rules"
    assert str(Rules("king", regions=[{"cells": []}] * 2)) == "piece king, 2 regions"
    rules = Rules(weights=[[1]], per_block=2, moves=[[0, 1], [1, 2]], wrap=True, regions=[])
    assert str(rules) == "per-block 2, moves 0,1 1,2, wrap, weights"
