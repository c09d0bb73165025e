"""Under a node limit a search repeats exactly, so a refactoring must leave these figures alone.

They say that nothing changed, and not that anything is right. After a change that is meant to
alter the search, record them again with `python tests/test_pinned_search.py`.
"""

import json
import zlib
from pathlib import Path

import pytest

import placebots
from placebots import Rules

RECORDED = Path(__file__).parent / "data" / "pinned-search.json"
SENSORS = {"piece": "sensor", "reach": 4}


def weights(side):
    return [[1 + (3 * row + 5 * col) % 7 for col in range(side)] for row in range(side)]


def diagonal(lp, x, problem):
    lp += sum(x[at, at] for at in range(6)) <= 1, "diagonal"
    lp += sum(x.values()) <= 5, "five"


# The family of the map, its side, the rules, the node limit, and further arguments of `solve`.
PROBLEMS = {
    "queens": ("random", 18, {"piece": "queen"}, 20, {}),
    "queens, seed 3": ("random", 28, {"piece": "queen"}, 10, {"seed": 3}),
    "queens, bare": ("random", 12, {"piece": "queen"}, 30, {"profile": "bare"}),
    "queens, weights": ("random", 14, {"piece": "queen", "weights": weights(14)}, 20, {}),
    "queens, torus": ("open", 8, {"piece": "queen", "wrap": True}, 20, {}),
    "queens guard": ("open", 7, {"piece": "queen", "goal": "guard"}, 20, {}),
    "queens dominate": ("open", 8, {"piece": "queen", "goal": "dominate"}, 20, {}),
    "queens cover": ("open", 8, {"piece": "queen", "goal": "cover", "budget": 3}, 10, {}),
    "kings, torus": ("open", 7, {"piece": "king", "wrap": True}, 10, {}),
    "knights": ("random", 20, {"piece": "knight"}, 10, {}),
    "knights dominate": ("open", 9, {"piece": "knight", "goal": "dominate"}, 10, {}),
    "reach 1": ("open", 9, {"reach": 1, "goal": "dominate"}, 15, {}),
    "rooks guard": ("random", 16, {"goal": "guard"}, 10, {}),
    "rooks dominate": ("open", 15, {"goal": "dominate"}, 5, {}),
    "rooks cover": ("random", 14, {"goal": "cover", "budget": 8}, 10, {}),
    "rooks, demand 2": ("open", 6, {"goal": "dominate", "demand": 2}, 10, {}),
    "bishops, budget": ("random", 10, {"piece": "bishop", "budget": 12}, 10, {}),
    "sensors dominate": ("random", 24, {**SENSORS, "goal": "dominate"}, 10, {}),
    "sensors cover": ("random", 12, {**SENSORS, "goal": "cover", "budget": 5}, 10, {}),
    "rooms, by PDHG": ("rooms", 56, {"goal": "guard"}, 0, {}),
    "user cuts": (
        "open",
        6,
        {"piece": "queen", "wrap": True},
        10_000,
        {"method": (diagonal, "branch-and-cut")},
    ),
}


def figures(name):
    family, side, rules, nodes, options = PROBLEMS[name]
    (board,) = placebots.generate(family, side)
    result = placebots.solve(board, rules=Rules(**rules), params={"nodes": nodes}, **options)
    placement = zlib.crc32(repr(result.placement).encode())
    return [result.status, result.value, result.bound, result.nodes, placement]


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_search_under_a_node_limit_is_the_recorded_one(name):
    assert figures(name) == json.loads(RECORDED.read_text())[name]


if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(figures(name))}" for name in PROBLEMS)
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
