"""A certificate may define variables, and no definition proves anything false."""

import random
from collections import Counter

import pytest

from placebots.model.certificate import Definition, Part, Rounding, Row
from placebots.verifier import Rejected, read_certificate
from placebots.verifier.facts import Facts
from placebots.verifier.lemmas import derive
from support import any_problem, board
from verifier.steps import bound, contradiction, leaf, proof, row, split
from verifier.test_soundness import Case, random_form, random_lemma, random_prices, random_tree

# Rooks dominate two rows of two cells, whose variables are 0 to 3. The first free number is 8.
SQUARE = "oo/oo"
TOP = [[0, 1], [1, 1]]


def define(variable, form, at_least=1):
    return {"define": variable, "form": form, "at_least": at_least}


def two_rooks_are_needed():
    """An empty top row needs both cells below it. A robot in it leaves a cell unwatched."""
    guards = [row("guard", [at // 2, at % 2]) for at in range(4)]
    steps = [define(8, TOP), row("defined", 8), *guards]
    empty = leaf([0, 2], [2, 1], [3, 1], assumed=[[0, 4]])
    occupied = leaf([1, 1], [4, 1], [5, 1], assumed=[[0, 1]], denominator=2)
    return proof(steps, split([8, 1]), empty, occupied)


def test_a_proof_that_splits_on_a_defined_variable():
    certificate = two_rooks_are_needed()
    assert bound(SQUARE, certificate, goal="dominate") == 2
    assert read_certificate(board(SQUARE), certificate).to_json() == certificate


@pytest.mark.parametrize(
    ("steps", "why"),
    [
        ([define(8, [[8, -1]], 0)], "names 8"),  # 1 exactly if it is 0
        ([define(8, [[9, -1]], 0), define(9, [[8, 1]])], "names 9"),
        ([define(8, [], 0), define(8, [], 1)], "8, which is not free"),  # always, and never
        ([define(0, [], 1)], "0, which is not free"),
        ([define(7, [], 1)], "7, which is not free"),  # a cell's being watched
        ([define(-1, [], 1)], "-1, which is not free"),  # the verifier's own sum of all robots
        ([define(8, [[-1, 1]])], "names -1"),
        ([define(8, [[0, 1], [0, -1]])], "twice"),
        ([row("defined", 8), define(8, TOP)], "not true of this map"),
        ([row("defined", 0)], "not true of this map"),
        ([define(8, TOP, 0.5)], "not a whole number"),
        ([define(True, TOP)], "not a whole number"),
        ([define(8, TOP) | {"at_most": 1}], "no kind of lemma"),
        ([{"part": TOP, "nodes": [split([0, 1]), define(8, TOP), leaf()]}], "no kind of node"),
    ],
)
def test_definitions_that_are_refused(steps, why):
    with pytest.raises(Rejected, match=why):
        bound(SQUARE, proof(steps, leaf()))


def test_no_definition_stands_in_a_branch():
    with pytest.raises(Rejected, match="no kind of node"):
        bound(SQUARE, proof([], split([0, 1]), define(8, TOP), leaf(), leaf()))


@pytest.mark.parametrize("at_least", range(-2, 5))
def test_the_two_halves_never_contradict_each_other(at_least):
    steps = [define(8, TOP, at_least), row("defined", 8)]
    with pytest.raises(Rejected, match="no contradiction"):
        bound(SQUARE, proof(steps, contradiction([0, 1], [1, 1])))


def random_step(rng, facts, known):
    first_free = 2 * len(facts.board.cells)
    numbers = [*range(first_free, first_free + 3)]
    variables = [*rng.sample(sorted(facts.variables), min(3, len(facts.variables))), *numbers]
    match rng.choice("ddccrpo"):
        case "d":
            number = rng.choice([*numbers, *variables])
            return Definition(number, random_form(rng, variables), rng.randint(-2, 4))
        case "c":
            return Row(rng.choice(["defined", "defined", "upper"]), rng.choice(numbers))
        case "r":
            return Rounding(random_prices(rng, known), rng.randint(1, 4))
        case "p":
            return Part(random_form(rng, variables), random_tree(rng, variables, known))
    return random_lemma(rng, facts, known)


def test_whatever_follows_from_random_definitions_holds():
    met = Counter()
    for seed in range(60):
        case = Case(*any_problem(seed, cells=8))
        rng = random.Random(seed)
        accepted = []
        for _ in range(30):
            step = random_step(rng, Facts(case.board, case.rules), len(accepted))
            try:
                derive(Facts(case.board, case.rules), [*accepted, step], None)
            except Rejected:
                continue
            accepted.append(step)
            met[getattr(step, "kind", type(step))] += 1
        facts = Facts(case.board, case.rules)
        known = [facts.total([(each, 1)]) for each in derive(facts, accepted, None)]
        for placement in case.legal:
            ones = case.ones(placement)
            for step in accepted:
                if isinstance(step, Definition):
                    reached = sum(each for variable, each in step.form if variable in ones)
                    ones |= {step.variable} if reached >= step.at_least else set()
            for terms, limit in known:
                assert sum(terms.get(variable, 0) for variable in ones) <= limit, case.name
    assert min(met[Definition], met["defined"], met[Part]) > 30
