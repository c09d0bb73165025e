"""The separators: their lemmas are true, check as VIPR, and save work."""

import random
import re
from collections import Counter
from importlib import import_module
from itertools import product
from pathlib import Path

import pytest

import oracle
import placebots
from lab.test_missing import watched_by
from placebots import Problem, Rules
from placebots.mip.parameters import SEPARATION, SUBMIP
from placebots.mip.separation import Separator
from placebots.mip.separators import SEPARATORS
from placebots.model.certificate import Clique, Part, Rounding
from placebots.verifier.facts import Facts
from placebots.verifier.lemmas import derive
from placebots.verifier.placement import sense
from support import ROOT, board, searched
from vipr_reader import Proof as Vipr

SEEDS = 30
WHERE_IT_CUTS = {  # the largest board, and the rules to choose from
    "cliques": ((4, 5), [{"piece": "queen"}, {"piece": "queen", "reach": 2}, {"piece": "king"}]),
    "halves": ((4, 5), [{"piece": "queen"}, {"goal": "guard"}, {"piece": "king", "goal": "guard"}]),
    "rectangles": ((4, 5), [{"goal": "guard"}, {"goal": "guard", "piece": "bishop"}]),
    "lines": ((5, 5), [{"goal": "cover", "budget": 2}, {"goal": "cover", "budget": 3}]),
    "tiles": ((4, 6), [{"goal": "guard"}, {"goal": "guard", "piece": "queen"}, {"piece": "queen"}]),
}
TWISTS = ("weights", "pins", "grass", "regions", "wrap")


def test_every_family_is_tested_here():
    assert WHERE_IT_CUTS.keys() == SAVINGS.keys() == SEPARATORS.keys()


def small_problem(separator, seed):
    """A map, its rules, and which twists they have."""
    rng = random.Random(seed)
    (height, width), choices = WHERE_IT_CUTS[separator]
    rules = dict(rng.choice(choices))
    if separator in ("rectangles", "tiles") and seed % 4 == 3:
        height, width, rules = 3, 4, {"goal": "dominate"}
    cells = list(product(range(height), range(width)))
    twists = {TWISTS[seed % len(TWISTS)], rng.choice(TWISTS)}
    symbols = dict.fromkeys(rng.sample(cells, rng.randint(0, 2)), "#")
    if "grass" in twists:
        symbols |= dict.fromkeys(rng.sample(cells, 2), "*")
    if "pins" in twists:
        symbols[rng.choice(cells)] = "R"
    if "weights" in twists:
        rules["weights"] = [rng.choices([2, 2.5, 3], k=width) for _ in range(height)]
    if "regions" in twists:
        rules["regions"] = [{"cells": rng.sample(cells, 4), rng.choice(["min", "max"]): 1}]
    rules["wrap"] = "wrap" in twists
    rows = ["".join(symbols.get((r, c), "o") for c in range(width)) for r in range(height)]
    return rows, rules, twists


def separator_of(lemma):
    if isinstance(lemma, Part):
        return lemma.family
    return {Clique: "cliques", Rounding: "halves"}.get(type(lemma))


def ones(rows, rules, robots):
    """The variables that are 1, by a certificate's numbers."""
    width, size = len(rows[0]), len(rows) * len(rows[0])
    watched = watched_by(rows, rules, robots) if rules.get("goal") == "cover" else ()
    return [r * width + c for r, c in robots] + [size + r * width + c for r, c in watched]


def as_vipr(problem, verdict):
    record = {"schema": 1, "board": problem.board.sha256, "rules": problem.rules.to_dict()}
    record |= {"status": str(verdict.status), "certificate": verdict.certificate.to_json()}
    if verdict.placement is not None:
        record |= {"placement": verdict.placement.to_json()}
        record |= dict.fromkeys(["value", "bound"], float(verdict.value))
    placebots.export(problem.board, "proof.vipr", result=record)
    return Vipr(Path("proof.vipr").read_text())


@pytest.mark.parametrize("separator", WHERE_IT_CUTS)
def test_lemmas_hold_for_all_legal_placements_and_check_as_vipr(separator, monkeypatch):
    # Tiles are meant for maps that are too large for exhaustive search.
    small = SUBMIP._replace(tile_sizes=(8, 20, 40), min_tiles=1, tile_min_cohesion=0)
    monkeypatch.setattr(import_module("placebots.mip.separators.tiles"), "SUBMIP", small)
    monkeypatch.setattr("placebots.mip.separation.SEPARATION", SEPARATION._replace(narrow_gap=0))
    fired = Counter()
    for seed in range(SEEDS):
        rows, rules, twists = small_problem(separator, seed)
        problem = Problem(board(rows), Rules(**rules))
        verdict, claim, _ = searched(problem, cuts=separator, bare=True)
        legal = oracle.placements(rows, **rules)
        optimum = oracle.best(legal.values(), rules.get("goal"))
        assert (verdict.status, verdict.value) == ("optimal" if legal else "infeasible", optimum)
        assert claim.progress.bound == verdict.bound, seed
        lemmas = getattr(verdict.certificate, "lemmas", [])
        said = derive(Facts(problem.board, problem.rules), lemmas, None)
        cuts = [
            cut for lemma, cut in zip(lemmas, said, strict=True) if separator_of(lemma) == separator
        ]
        if cuts:
            fired.update(twists)
            for point in (ones(rows, rules, robots) for robots in legal):
                for terms, limit in cuts:
                    assert sum(terms.get(variable, 0) for variable in point) <= limit, seed
            assert as_vipr(problem, verdict).bound == optimum, seed
    assert fired.keys() == set(TWISTS)


def open_board(side):
    return board(["o" * side] * side)


def in_a_row(room, times):
    """Copies of a room, with a door from each to the next."""
    doors = ["o" if row == 1 else "#" for row in range(len(room))]
    return board([door.join([row] * times) for row, door in zip(room, doors, strict=True)])


RING_WEIGHTS = [[11] * 4, [10] * 4, [10] * 4]
# A board, its rules, some nodes, and a bound that those prove only with the family.
SAVINGS = {
    # One queen in each 2×2 room.
    "cliques": (board("oo#oo#oo/oo#oo#o*"), Rules("queen"), 0, 3),
    # Five cells in a ring take two queens, and the two heavy cells see each other.
    "halves": (board("o**o/**o#/o**o"), Rules("queen", weights=RING_WEIGHTS), 0, 21),
    # All rows hold a rook, or all columns do.
    "rectangles": (open_board(12), Rules(goal="guard"), 0, 12),
    # Two rooks leave 6×6 cells unwatched.
    "lines": (open_board(8), Rules(goal="cover", budget=2), 16, 64 - 36),
    # Two queens for each room, which is less than they need.
    "tiles": (in_a_row(["o" * 5] * 5, 10), Rules("queen", goal="dominate"), 0, 20),
}


@pytest.mark.parametrize("separator", SAVINGS)
def test_in_fixed_work_each_separator_proves_what_branching_alone_does_not(separator):
    on, rules, nodes, bound = SAVINGS[separator]
    without, with_it = (
        searched(Problem(on, rules), cuts=cuts, nodes=nodes, bare=True)[0]
        for cuts in ("off", separator)
    )
    assert sense(rules) * with_it.bound <= sense(rules) * bound < sense(rules) * without.bound


@pytest.mark.parametrize(("side", "rooks"), [(20, 10), (29, 8)])
def test_rooks_cover_an_open_board_with_no_split(side, rooks):
    """The first needs cuts on whole lines. On the second our own simplex method gives up."""
    rules = Rules(goal="cover", budget=rooks)
    result = placebots.solve(open_board(side), rules=rules, params={"nodes": 0})
    assert (result.status, result.value) == ("optimal", side**2 - (side - rooks) ** 2)


def test_the_separator_in_the_guide_for_contributors_proves_cuts(monkeypatch):
    (source,) = re.findall(r"```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.S)
    exec(source, names := {})
    monkeypatch.setitem(SEPARATORS, "crowds", Separator(names["crowds"]))
    on, rules, _, optimum = SAVINGS["cliques"]
    verdict, *_ = searched(Problem(on, rules), cuts="crowds", nodes=0, bare=True)
    assert verdict.bound == optimum


@pytest.mark.parametrize("goal", ["most", "guard", "dominate", "cover"])
def test_under_a_node_limit_one_seed_gives_one_placement_and_one_certificate(goal):
    (on,) = placebots.generate("random", 24 if goal == "most" else 11, seed=1)
    rules = Rules("queen", goal=goal, budget=4 if goal == "cover" else None)
    first, second = (
        placebots.solve(on, "branch-and-cut", rules=rules, seed=5, params={"nodes": 6})
        for _ in range(2)
    )
    assert first.certificate["lemmas"]
    assert (first.placement, first.certificate) == (second.placement, second.certificate)
