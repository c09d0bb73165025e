"""The plain problem, against exhaustive search and mathematics."""

from collections import Counter
from itertools import product

import pytest
from hypothesis import given, settings

import oracle
import placebots
from placebots.model import workload
from support import FIRST, SECOND, board, maps

OWN = ["matching", "kuhn", "hopcroft-karp"]
ALL = [*OWN, "maxflow", "blocks:cbc"]


@pytest.mark.parametrize(
    ("rows", "value"),
    [
        (FIRST, 3),
        (SECOND, 5),
        ("o***#/*###*/oo#oo/***#o/#o**o", 4),
        ("#*", 0),
        ("o#o*o", 2),
        ("o/#/o", 2),
    ],
)
def test_known_maps(rows, value):
    agreement = placebots.verify(board(rows), ALL)
    assert (agreement.agree, agreement.value) == (True, value)
    assert all(len(result.placement) == value for result in agreement.results)


def first_mirror_image(rows):
    mirrored = tuple(row[::-1] for row in rows)
    return min(tuple(rows), tuple(rows[::-1]), mirrored, mirrored[::-1])


@pytest.mark.parametrize(("height", "width"), list(product([1, 2, 3], repeat=2)))
def test_every_map_up_to_3_by_3(height, width):
    every = list(oracle.every_map(height, width))
    optima = {rows: oracle.optimum(rows) for rows in sorted(set(map(first_mirror_image, every)))}
    for rows, optimum in optima.items():
        result = placebots.solve(board(rows))
        assert (result.status, result.value) == ("optimal", optimum), rows
    # Starting a solver 20,000 times is slow, so the maps stand side by side between walls.
    for some, methods in ((every, [*OWN, "maxflow"]), (list(optima), ["blocks:cbc"])):
        wide = ["#".join(rows[at] for rows in some) for at in range(height)]
        wanted = [optima[first_mirror_image(rows)] for rows in some]
        for result in placebots.verify(board(wide), methods).results:
            robots = Counter(col // (width + 1) for _, col in result.placement)
            assert result.status == "optimal"
            assert [robots[at] for at in range(len(some))] == wanted


@settings(max_examples=40)
@given(maps(25))
def test_turning_a_map_changes_nothing(rows):
    agreement = placebots.verify(board(rows), ALL)
    assert agreement.agree
    for turned in (
        rows[::-1],
        [r[::-1] for r in rows],
        ["".join(c) for c in zip(*rows, strict=True)],
    ):
        other = placebots.verify(board(turned), OWN)
        assert (other.agree, other.value) == (True, agreement.value)


@pytest.mark.parametrize("piece", ["rook", "bishop"])
@pytest.mark.parametrize("method", OWN)
def test_compiled_and_interpreted_kernels_agree(monkeypatch, method, piece):
    """Interpreted kernels check their indexes, which compiled ones do not."""
    boards = placebots.generate("random", 23, 31, count=8, walls=0.1, grass=0.3)
    outcomes = []
    for threshold in (0, float("inf")):
        monkeypatch.setattr(workload, "LARGE", threshold)
        results = [placebots.solve(b, method, rules=placebots.Rules(piece)) for b in boards]
        outcomes.append([(r.status, r.placement, r.certificate) for r in results])
    assert outcomes[0] == outcomes[1]
    assert {status for status, *_ in outcomes[0]} == {"optimal"}


@pytest.mark.parametrize("method", OWN)
def test_a_path_longer_than_the_recursion_limit(method):
    (stairs,) = placebots.generate("staircase", 1500)
    assert placebots.solve(stairs, method).value == 1500


def test_a_large_map_with_few_walls():
    (large,) = placebots.generate("random", 400, walls=0.05)
    assert placebots.verify(large, ["matching", "hopcroft-karp", "maxflow"]).agree
