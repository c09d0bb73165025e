"""A user's constraints, against exhaustive search and published values."""

import copy
import random
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product
from pathlib import Path

import pulp
import pytest

import oracle
import placebots
from lab.test_missing import watched_by
from placebots import Rules
from support import any_problem, board
from vipr_reader import Proof


class Made:
    """Random constraints on a random problem, with all their solutions."""

    def __init__(self, seed):
        rng = random.Random(seed)
        self.map, self.base = any_problem(seed, cells=8)
        self.board = board(self.map)
        free = self.base | {"goal": "cover", "budget": self.base.get("budget", 99)}
        if seed % 3 == 0 and "per_block" not in self.base:
            self.base["goal"] = "custom"
        is_custom, is_cover = (self.base["goal"] == goal for goal in ("custom", "cover"))
        placements = oracle.placements(self.map, **(free if is_custom else self.base))
        cells = placebots.Problem(self.board, Rules()).cells
        self.bounds = {
            name: rng.choice([(0, 1), (0, 1), (-2, 3), (1, 5), (2, 2), (0, 2)])
            for name in rng.sample(["a", "b", "c(1,2)"], rng.randint(0, 2))
        }
        names = [*self.bounds, *(f"x_{r}_{c}" for r, c in cells)]

        def form(pool):
            chosen = rng.sample(names, min(len(names), rng.randint(1, 6)))
            return {name: rng.choice(pool) for name in chosen}

        pools = [[1], [-1], [1, -1, 2, 3, Fraction(1, 3), Fraction(-7, 10)], [-(10**6), 999_983, 1]]
        self.rows = [
            (form(rng.choice(pools)), rng.choice(["<=", ">=", "<=", "=="]), rng.randint(-1, 3))
            for _ in range(rng.randint(0, 3))
        ]
        if is_cover and cells:
            self.rows.append(({"watched_{}_{}".format(*rng.choice(cells)): 1}, ">=", 1))
        self.sense = -1 if self.base["goal"] in ("guard", "dominate") else 1
        weights = placebots.Problem(self.board, Rules(**self.base)).weights
        counted = "watched" if is_cover else "x"
        self.objective, self.constant = None, 0
        worth = {f"{counted}_{r}_{c}": Fraction(str(float(w))) for (r, c), w in weights.items()}
        if rng.random() < 0.5:
            self.objective = worth = form([1, 2, -1, Fraction(1, 4), 6])
            self.sense, self.constant = rng.choice([1, -1]), rng.choice([0, 0, Fraction(-5, 2)])

        self.values = {}  # of each legal placement, under its best assignment
        for robots in placements:
            point = {f"x_{r}_{c}": 1 for r, c in robots}
            if is_cover:
                point |= {f"watched_{r}_{c}": 1 for r, c in watched_by(self.map, self.base, robots)}
            ranges = [range(low, high + 1) for low, high in self.bounds.values()]
            points = [point | dict(zip(self.bounds, own, strict=True)) for own in product(*ranges)]
            totals = [total(worth, each) + self.constant for each in points if self.allows(each)]
            if totals:
                self.values[robots] = self.best(totals)
        self.optimum = self.best(self.values.values())

    def best(self, values):
        return max(values, key=lambda value: self.sense * value, default=None)

    def allows(self, point):
        return all(RELATIONS[sense](total(terms, point), k) for terms, sense, k in self.rows)

    @property
    def rules(self):
        parts = self.bounds, self.rows, self.objective, float(self.constant), self.sense
        return Rules(**self.base, constraints=in_pulp(*parts))


RELATIONS = {"<=": lambda a, b: a <= b, ">=": lambda a, b: a >= b, "==": lambda a, b: a == b}


def total(terms, point):
    return sum(each * point.get(name, 0) for name, each in terms.items())


def in_pulp(bounds, rows, objective, constant, sense):
    def constrain(lp, x, problem, watched):
        named = {each.name: each for each in [*x.values(), *lp.objective]}
        named |= {name: lp.add_variable(name, *ends, "Integer") for name, ends in bounds.items()}

        def written(terms):
            return pulp.lpSum(float(each) * named[name] for name, each in terms.items())

        for terms, relation, limit in rows:
            lp += RELATIONS[relation](written(terms), limit)
        if objective is not None:
            lp += written(objective) + constant
            lp.sense = pulp.LpMaximize if sense > 0 else pulp.LpMinimize

    return constrain


@cache
def solved(seed):
    made = Made(seed)
    return made, placebots.solve(made.board, rules=made.rules)


SEEDS = range(60)


def test_the_proved_optimum_is_that_of_exhaustive_search():
    met = Counter()
    for seed in SEEDS:
        made, result = solved(seed)
        assert (result.proved, result.value) == (True, made.optimum), seed
        checked = placebots.check(made.board, result.to_dict())
        assert (checked.status, checked.value) == (result.status, result.value), seed
        assert checked.assignment == result.assignment
        met[result.status, made.objective is None, bool(made.bounds)] += 1
    assert len(met) == 8


def test_every_kind_of_method_agrees():
    methods = ["blocks:cbc", "compact:highs", "blocks:cpsat", "compact:branch-and-cut"]
    for seed in SEEDS[::2]:
        made, first = solved(seed)
        method = methods[seed // 2 % len(methods)]
        result = placebots.solve(made.board, method, rules=first.rules, seed=seed % 3 or None)
        assert (result.proved, result.value) == (True, made.optimum), (seed, result.reason)
        if result.value is not None and "branch" not in method:
            assert result.solver_bound == pytest.approx(float(made.optimum)), seed


def test_a_count_is_of_placements_and_not_of_assignments():
    for seed in SEEDS[::2]:
        made, first = solved(seed)
        found = placebots.count(made.board, rules=first.rules)
        best = {robots for robots, value in made.values.items() if value == made.optimum}
        assert found.proved, (seed, found.reason)
        assert Counter(map(frozenset, found.placements)) == Counter(best), seed
        assert placebots.check(made.board, found.to_dict()).proved, seed


def test_an_outside_checker_gets_the_same_optimum():
    for seed in SEEDS:
        made, result = solved(seed)
        placebots.export(made.board, "proof.vipr", result=result)
        assert Proof(Path("proof.vipr").read_text()).optimum == made.optimum, seed


def test_a_bare_placement_is_judged_under_its_best_assignment():
    met = Counter()
    for seed in SEEDS:
        made, first = solved(seed)
        rng = random.Random(seed)
        robots = [
            cell for cell in placebots.Problem(made.board, Rules()).cells if rng.random() < 0.3
        ]
        if made.values and seed % 2:
            robots = sorted(rng.choice(list(made.values)))
        result = placebots.check(made.board, robots, rules=first.rules)
        value = made.values.get(frozenset(robots))
        assert result.value == value, seed
        is_best = value is not None and value == made.optimum
        assert result.status == ("optimal" if is_best else "invalid"), seed
        met[is_best, value is None] += 1
    assert len(met) == 3


def test_edited_rows_and_assignments_prove_nothing_false():
    met = Counter()
    for seed in SEEDS:
        made, result = solved(seed)
        for turn in range(6):
            rng, record = random.Random(turn), copy.deepcopy(result.to_dict())
            stated = record["rules"]["constraints"]
            del stated["sha256"]
            if record["assignment"] and turn % 2:
                record["assignment"][rng.choice(list(made.bounds))] += rng.choice([-9, -1, 1, 0.5])
            elif stated["rows"]:
                row = rng.choice(stated["rows"])
                row["max" if row["min"] is None else "min"] += rng.choice([-3, -1, 1, 3])
            checked = placebots.check(made.board, record)
            met[checked.proved] += 1
            if checked.proved:
                other = placebots.solve(made.board, rules=checked.rules)
                assert other.value == checked.value, seed
    assert min(met[True], met[False]) > 20
