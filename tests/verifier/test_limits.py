"""No certificate takes more memory or time than it may."""

import time
from types import SimpleNamespace

import pytest

import placebots
from placebots import Rules, Status
from placebots.model.certificate import Clique, Leaf, Rounding, Row
from placebots.model.claim import Claim
from placebots.verifier import (
    OutOfTime,
    Rejected,
    facts,
    lemmas,
    read_certificate,
    reading,
    recheck,
    refusals,
    verify,
)
from support import board
from verifier.steps import bound, leaf, proof, row, split


def test_too_many_steps_are_refused_unread():
    with pytest.raises(Rejected, match="10,000,001 steps; the limit is 10,000,000"):
        bound("o", proof([None] * (reading.MAX_STEPS + 1), leaf()))


@pytest.mark.parametrize(
    "steps",
    [[row("row", [0, 0])] * 11, [{"clique": [[0, col]]} for col in range(11)]],
    ids=["rows", "what the cells of cliques see"],
)
def test_a_short_certificate_cannot_fill_the_memory(monkeypatch, steps):
    monkeypatch.setattr(facts, "MAX_TERMS", 0)  # which leaves ten for each cell
    assert bound("o" * 100, proof(steps[:9], leaf())) == 100
    with pytest.raises(Rejected, match="limit of 1,000 terms"):
        bound("o" * 100, proof(steps, leaf()))


def test_a_tree_may_be_50_000_deep():
    """If a leaf cost its depth or the size of the board, this would make 10⁹ steps."""
    depth = 50_000
    nodes = [node for at in range(depth) for node in (split([at, 1]), leaf())]
    assert bound("o" * depth, proof([], *nodes, leaf())) == depth


def test_the_clock_is_read_between_any_two_pieces_of_work():
    past = time.monotonic() - 1
    known = facts.Facts(board("oo"), Rules())
    with pytest.raises(OutOfTime):
        read_certificate(known.board, proof([], leaf()), past)
    with pytest.raises(OutOfTime):
        lemmas.derive(known, [Row("row", (0, 0))], past)
    with pytest.raises(OutOfTime):
        lemmas.tree_bound(known, [], {}, [Leaf([], [], 1)], past)


@pytest.mark.parametrize(
    "lemma", [Clique([(0, col) for col in range(50)]), Rounding([(0, 1)] * 50, 1)], ids=type
)
def test_the_clock_is_read_within_a_long_lemma(monkeypatch, lemma):
    ticks = iter(range(1000))
    monkeypatch.setattr(refusals, "time", SimpleNamespace(monotonic=lambda: next(ticks)))
    with pytest.raises(OutOfTime):
        lemmas.derive(facts.Facts(board("o" * 50), Rules()), [Row("row", (0, 0)), lemma], 20)


def test_the_check_of_a_placement_ends_at_its_deadline(monkeypatch):
    monkeypatch.setattr("placebots.verifier.placement.LEAST_SECONDS", -1)
    on, claim = board("oo#o"), Claim(Status.FEASIBLE, [(0, 0), (0, 3)])
    for goal in ("dominate", "most"):
        rules = Rules("sensor", goal=goal)
        assert verify(on, rules, claim).value == 2
        late = verify(on, rules, claim, deadline=1e-9)
        assert (late.status, late.value) == ("unknown", None)
        saved = placebots.solve(on, rules=rules).to_dict()
        assert recheck(on, saved, None, 1e-9)[1] == late
