"""Whatever the verifier derives is true of every placement that exhaustive search finds legal."""

import copy
import json
import random
from collections import Counter
from functools import cache

import pytest

import oracle
from placebots import Problem, Rules
from placebots.certify import prove
from placebots.limits import Limits
from placebots.model.board import Cells
from placebots.model.certificate import Clique, Cover, Leaf, Part, Rounding, Row, Split
from placebots.model.rules import checked_rules
from placebots.model.settings import Settings
from placebots.verifier import Rejected, proved_bound, read_certificate
from placebots.verifier.bounds import as_lemmas
from placebots.verifier.facts import Facts
from placebots.verifier.lemmas import derive
from placebots.verifier.placement import watched_cells
from support import any_problem, any_watching_problem, board

# Between them, these need every kind of step.
HARD = [
    (["ooooo"] * 5, {"goal": "guard"}),
    (["ooooo"] * 5, {"piece": "queen", "goal": "guard"}),
    (["ooooo"] * 5, {"piece": "king", "wrap": True}),
    (["ooooo"] * 5, {"piece": "queen", "goal": "cover", "budget": 2}),
    (["ooooo"] * 5, {"piece": "queen", "goal": "dominate", "budget": 2}),
    (["oooo"] * 4, {"goal": "guard", "budget": 3}),
    (["oooo"] * 4, {"goal": "guard", "weights": [[1, 2, 3, 0.5], [2, 2, 1, 1]] * 2}),
    (["ooo#ooo"] * 3, {"piece": "queen"}),
    (["oooo#ooo"] * 3 + ["oooo#*R*"], {"goal": "guard"}),
    (["oooo#ooo"] * 3 + ["oooo####"], {"goal": "guard"}),
]
STEPS = ("row", "clique", "round", "part", "split", "contradiction")


class Case:
    def __init__(self, rows, given):
        self.name = rows, given
        self.board = board(rows)
        self.rules = checked_rules(Rules(**given), self.board)
        self.legal = oracle.placements(rows, **given)
        self.optimum = oracle.best(self.legal.values(), given.get("goal"))

    def ones(self, placement):
        """The variables that are 1."""
        robots = Cells.of(placement, self.board.cols)
        if self.rules.goal != "cover":
            return set(robots.indexes)
        watched = watched_cells(self.board, self.rules, robots)
        return {*robots.indexes, *(len(self.board.cells) + at for at in watched.indexes)}

    def assert_true(self, facts, inequalities, excluded=()):
        points = [self.ones(placement) for placement in self.legal if placement not in excluded]
        for inequality in inequalities:
            terms, limit = facts.total([(inequality, 1)])
            for ones in points:
                assert sum(terms.get(variable, 0) for variable in ones) <= limit, self.name

    def assert_bounds(self, bound):
        if self.optimum is not None:
            assert bound is not None, self.name
            assert oracle.best([bound, self.optimum], self.rules.goal) == bound, self.name


@cache
def proofs():
    """Each case with all certificates that the prover gives for it, the best one last."""
    found = []
    seeded = [any_problem(seed, cells=10) for seed in range(100)]
    seeded += [any_watching_problem(seed, cells=10) for seed in range(100, 140)]
    for rows, given in HARD + seeded:
        case = Case(rows, given)
        claims = prove(Problem(case.board, case.rules), Settings(), Limits())
        certificates = [claim.certificate for claim in claims]
        found.append((case, [each.to_json() for each in certificates if each is not None]))
    return found


def test_every_lemma_of_the_prover_holds():
    met = Counter()
    for case, certificates in proofs():
        for stored in certificates:
            met.update(step for step in STEPS if f'"{step}":' in json.dumps(stored))
            certificate = read_certificate(case.board, stored)
            bound = proved_bound(case.board, case.rules, certificate)
            case.assert_bounds(bound)
            if not isinstance(certificate, Cover):
                facts = Facts(case.board, case.rules)
                case.assert_true(facts, derive(facts, as_lemmas(facts, certificate).lemmas, None))
        assert bound == case.optimum, case.name
    assert set(met) == set(STEPS)


def random_prices(rng, count):
    chosen = rng.sample(range(count), min(count, rng.randint(0, 3)))
    return [(number, rng.randint(1, 3)) for number in chosen]


def random_form(rng, variables):
    if rng.random() < 0.4:
        return [(rng.choice(variables), 1)]
    chosen = rng.sample(variables, min(len(variables), rng.randint(1, 4)))
    return [(variable, rng.randint(-2, 3)) for variable in chosen]


def random_tree(rng, variables, known, depth=0):
    if depth == 3 or rng.random() < 0.4:
        return [Leaf(random_prices(rng, known), random_prices(rng, depth), rng.randint(1, 3))]
    split = Split(random_form(rng, variables), rng.choice([0, 0, 0, -1, 1, 2]))
    lower = random_tree(rng, variables, known, depth + 1)
    return [split, *lower, *random_tree(rng, variables, known, depth + 1)]


def random_lemma(rng, facts, known):
    cells = [divmod(at, facts.board.cols) for at in range(len(facts.board.cells))]
    variables = sorted(facts.variables) or [0]
    at_cells = [*facts.rules.directions, "guard", "watched", "pin"]
    numbered = ["upper", "budget", "region-min", "region-max", "clue-min", "clue-max", "other"]
    match rng.choice("ccnnqrpp"):
        case "c":
            return Row(rng.choice(at_cells), rng.choice(cells))
        case "n":
            return Row(rng.choice(numbered), rng.randint(0, 1))
        case "q":
            return Clique(rng.choices(cells, k=3))
        case "r":
            return Rounding(random_prices(rng, known), rng.randint(1, 4))
    return Part(random_form(rng, variables), random_tree(rng, variables, known))


def test_every_random_lemma_that_is_accepted_holds():
    met = set()
    for seed in range(150):
        case = Case(*(any_problem if seed < 110 else any_watching_problem)(seed, cells=8))
        rng = random.Random(seed)
        excluded = rng.sample(list(case.legal), min(1, len(case.legal)))
        listed = [Cells.of(placement, case.board.cols) for placement in excluded]
        accepted = []
        for _ in range(30):
            facts = Facts(case.board, case.rules, listed)
            lemma = random_lemma(rng, facts, len(accepted))
            try:
                known = derive(facts, [*accepted, lemma], None)
            except Rejected:
                continue
            accepted.append(lemma)
            met.add(lemma.kind if isinstance(lemma, Row) else type(lemma))
            last = facts, known
        case.assert_true(*last, excluded)
    assert met >= {"row", "guard", "watched", "pin", "upper", "budget", "other"}
    assert met >= {"region-min", "region-max", "clue-min", "clue-max", Clique, Rounding, Part}


JUNK = [None, True, 1.0, 0.5, float("nan"), 10**30, 10**300, "1", "guard", [], {}, [0, 0], [[0, 0]]]


def slots(data):
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from slots(data[key])


def edit(rng, certificate):
    """Change a number or a type, or drop, repeat or move anything."""
    places = list(slots(certificate))
    holder, key = rng.choice(places)
    other_holder, other_key = rng.choice(places)
    action = rng.choice(["number", "number", "junk", "drop", "copy", "move"])
    if action == "number" and type(holder[key]) is int:
        number = holder[key]
        holder[key] = rng.choice([number + 1, number - 1, -number, 2 * number, rng.randint(0, 30)])
    elif action == "junk":
        holder[key] = copy.deepcopy(rng.choice(JUNK))
    elif action == "copy":
        holder[key] = copy.deepcopy(other_holder[other_key])
    elif action == "move" and isinstance(holder, list):
        holder.insert(rng.randrange(len(holder)), holder.pop(key))
    else:
        del holder[key]


@pytest.mark.usefixtures("each_walker")
def test_no_edit_of_a_certificate_proves_too_much():
    rng = random.Random(0)
    outcomes = Counter()
    for number, (case, certificates) in enumerate(proofs()):
        text = json.dumps(certificates[-1])
        for _ in range(150 if number < len(HARD) else 15):
            edited = json.loads(text)
            edit(rng, edited)
            try:
                bound = proved_bound(case.board, case.rules, read_certificate(case.board, edited))
            except Rejected:
                outcomes["rejected"] += 1
                continue
            case.assert_bounds(bound)
            outcomes["as good" if bound == case.optimum else "weaker"] += 1
    assert len(outcomes) == 3
