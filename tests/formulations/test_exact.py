"""Models as people write them become the inequalities that were meant."""

import math
import random
from fractions import Fraction
from itertools import product

import pulp
import pytest

import placebots
from placebots import InputError
from placebots.formulations.exact import Translator
from placebots.problem.rows import with_defined


def model():
    lp = pulp.LpProblem()
    return lp, [lp.add_variable(name, cat=pulp.LpBinary) for name in "abc"]


def read(lp, variables):
    translator = Translator(lp, {each: at for at, each in enumerate(variables)}, 0, 10)
    return [each[:4] for each in translator.new_candidates()], translator


@pytest.mark.parametrize(
    ("row", "terms", "limit"),
    [
        (lambda a, b, c: a / 3 + b / 3 + c / 3 >= 1 / 3, [-1, -1, -1], -1),
        (lambda a, b, c: (1 / 3 + 1 / 7) * a + b / 21 + c / 7 <= 1 - 1 / 3, [10, 1, 3], 14),
        (lambda a, b, c: 0.1 * a + 0.2 * a + 0.3 * b + 0.6 * c <= 0.1 * 6, [1, 1, 2], 2),
        (lambda a, b, c: 0.333 * a + b + c <= 1, [333, 1000, 1000], 1000),
        (lambda a, b, c: 1e-7 * (a + b + c) <= 2e-7, [1, 1, 1], 2),
        (lambda a, b, c: math.sqrt(2) * (a + b + c) <= math.sqrt(8), [1, 1, 1], 2),
        (lambda a, b, c: a + b <= 1e15 * (1 - c), [1, 1, 2], 2),
        (lambda a, b, c: Fraction(1, 3) * a + b + c <= 1.5, [1, 3, 3], 4),
    ],
)
def test_numbers_become_what_was_meant(row, terms, limit):
    lp, variables = model()
    lp += row(*variables), "mine"
    assert read(lp, variables)[0] == [("mine", dict(enumerate(terms)), limit, None)]


def test_a_row_of_long_numbers_only_gets_weaker():
    for seed in range(100):
        rng = random.Random(seed)
        numbers = [rng.uniform(-1, 1) for _ in range(3)]
        right = sum(each for each in numbers if rng.random() < 0.5)
        lp, variables = model()
        lp += pulp.lpDot(numbers, variables) <= right
        ((_, terms, limit, _),) = read(lp, variables)[0]
        for point in product([0, 1], repeat=3):
            excess = sum(each * at for each, at in zip(numbers, point, strict=True)) - right
            assert (sum(each * point[at] for at, each in terms.items()) <= limit) == (excess < 1e-9)


def test_equalities_define_variables_in_any_order_or_give_two_rows():
    lp, (a, b, c) = model()
    half, total, free = (
        lp.add_variable("half", 0, 1),
        lp.add_variable("total"),
        lp.add_variable("f"),
    )
    lp += 2 * half == total + c
    lp += total == a + b
    lp += total / 2 + 1.5 * c == 1, "both"
    lp += free >= a, "strange"
    candidates, translator = read(lp, [a, b, c])
    assert candidates == [
        ("both", {0: 1, 1: 1, 2: 3}, 2, None),
        ("both", {0: -1, 1: -1, 2: -3}, -2, None),
        ("strange", {}, 0, "f"),
        ("upper_half", {0: 1, 1: 1, 2: 1}, 2, None),
    ]
    translator.set_values({0: 0.5, 2: 1.0})
    assert (total.value(), half.value()) == (0.5, 0.75)


@pytest.mark.parametrize("at_least", [-2, 0, 1 / 3, 0.5, 1, 2, 9])
def test_an_indicator_is_what_it_says_for_solvers_and_for_the_prover(at_least):
    lp, (a, b, c) = model()
    total = lp.add_variable("total")
    lp += total == a + b
    first = placebots.indicator(lp, total / 3 - c + 1, at_least)
    second = placebots.indicator(lp, first + c, 2, name="both")
    assert placebots.indicator(lp, 2 * c + 2 * first, 3) is second
    _, translator = read(lp, [a, b, c])
    for values in product([0, 1], repeat=3):
        a.varValue, b.varValue, c.varValue = values
        total.varValue = sum(values[:2])
        reached = Fraction(total.varValue, 3) - values[2] + 1 >= at_least - 1e-9
        truth = reached, reached and values[2] == 1
        for first.varValue, second.varValue in product([0, 1], repeat=2):
            is_allowed = all(row.valid() for row in lp.constraints())
            assert is_allowed == ((first.varValue, second.varValue) == truth)
        ones = with_defined({at for at in range(3) if values[at]}, translator.definitions)
        assert (10 in ones, 11 in ones) == truth


def test_what_an_indicator_refuses():
    lp, (a, b, _) = model()
    with pytest.raises(InputError, match="cannot speak of level"):
        placebots.indicator(lp, lp.add_variable("level", 0, 1))
    with pytest.raises(InputError, match="not a LpConstraint"):
        placebots.indicator(lp, a + b >= 1)
