"""Weights whose sum has more digits than a double, so that LPs need iterative refinement."""

import random

import oracle
import placebots
from placebots import Problem, Rules
from placebots.model.rules import checked_rules
from support import board, searched

POOLS = [
    [1e-9, 1, 1e6],
    [1e-12, 1, 1e12],
    [0.3, 0.1 + 0.2, 0.6],
    [1e-6, 1e9, 1e9 + 1],
    [1e-20, 1e20],
]


def proved_in_few_nodes(rows, **rules):
    on = board(rows)
    verdict, *_ = searched(Problem(on, checked_rules(Rules(**rules), on)), nodes=120)
    return verdict.value == verdict.bound == oracle.optimum(rows, **rules)


def test_thirteen_cells_with_weights_fifteen_orders_apart():
    size = {"s": 1e-9, "m": 1, "l": 1e6}
    weights = [[size[each] for each in row] for row in ["msmls", "llssm", "lmlls", "smmms"]]
    rows = ["ooo#o", "o*oo#", "*o#o*", "oo##o"]
    rules = {"piece": "sensor", "goal": "cover", "demand": 2, "budget": 4}
    assert proved_in_few_nodes(rows, weights=weights, **rules)


def test_any_such_weights():
    for seed in range(40):
        rng = random.Random(seed)
        rows = ["".join(rng.choices("oooooo*#", k=5)) for _ in range(3)]
        rules = {
            "piece": rng.choice(["rook", "queen", "king", "knight"]),
            "weights": [rng.choices(POOLS[seed % len(POOLS)], k=5) for _ in rows],
            "goal": rng.choice(["cover", "cover", "most", "guard"]),
        }
        if rules["goal"] == "cover":
            rules |= {"budget": rng.randint(2, 4), "demand": rng.randint(1, 2)}
        assert proved_in_few_nodes(rows, **rules), seed


def test_the_tie_breaks_of_many_robots_keep_no_root_open():
    rng = random.Random(1)
    (large,) = placebots.generate("random", 60, seed=1)
    rules = Rules("king", weights=[[rng.random() + 0.5 for _ in range(60)] for _ in range(60)])
    verdict, *_ = searched(Problem(large, checked_rules(rules, large)), nodes=4)
    assert verdict.value == verdict.bound
