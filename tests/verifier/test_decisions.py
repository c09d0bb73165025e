"""Symmetries, mirrors and decisions: each check, and proofs that are edited or made at random."""

import copy
import random
import struct
import zlib
from base64 import b64decode, b64encode
from collections import Counter
from functools import cache

import numpy as np
import pytest

import oracle
import placebots
from placebots import Problem, Rules
from placebots.certify.certificate import row_name, system_of
from placebots.mip.symmetry import group_of
from placebots.problem.rows import Program
from placebots.verifier import OutOfTime, Rejected, decisions, fast_decisions, lemmas
from placebots.verifier import facts as facts_module
from placebots.verifier.decisions import ASSUME, COUNT, MAP, MIRROR, PACK, ROW, Replay, Table
from placebots.verifier.facts import Facts
from placebots.verifier.reading import read_certificate
from support import any_symmetric_problem, board
from verifier.steps import bound, leaf, proof, row, split


@pytest.fixture(params=["plain", "compiled"])
def both(request, monkeypatch):
    monkeypatch.setattr(lemmas, "FEW_DECISIONS", -1 if request.param == "compiled" else 10**9)


def packed(steps):
    return b"".join(struct.pack("<I", 8 * number + kind) for kind, number in steps)


def decided(*steps, groups, most):
    text = b64encode(zlib.compress(packed(steps))).decode()
    return {"decisions": text, "groups": list(groups), "bound": most}


def symmetry(*cycles):
    return {"symmetry": [[c[i - 1], c[i]] for c in cycles for i in range(len(c))]}


def mirror(*symmetries, depth=0):
    return {"mirror": list(symmetries), "depth": depth}


# Three queens that see each other, on the cells 1, 2 and 3. Lemma 3 turns them round.
CORNER = "*o/oo"
PAIRS = [row("row", [1, 0]), row("column", [0, 1]), row("antidiagonal", [0, 1])]
TURN = symmetry([1, 2, 3])
WITH_ONE = leaf([1, 1], [2, 1])  # if cell 1 has a queen, it is the only one


def by_mirrors(*steps, first=None, on=CORNER, **rules):
    nodes = split([1, 1]), split([2, 1]), split([3, 1]), leaf(), mirror(3, 3), first or mirror(3)
    return bound(on, proof(list(steps), *nodes, WITH_ONE), **{"piece": "queen"} | rules)


def test_a_mirror_needs_no_bound_of_its_own():
    assert by_mirrors(*PAIRS, TURN) == 1


@pytest.mark.parametrize(
    ("first", "fault"),
    [
        (mirror(), "does not assume"),  # onto itself
        (mirror(3, 3), "does not assume"),
        (mirror(3, 3, 3), "does not assume"),
        (mirror(depth=1), "no split on whose lower side"),
        (mirror(3, depth=2), "no split on whose lower side"),
        (mirror(3, depth=-2), "no split on whose lower side"),
        (mirror(0), "no symmetry"),
        (mirror(3) | {"of": 1}, "no kind of node"),
        (mirror("3"), "not a whole number"),
    ],
)
def test_a_false_mirror(first, fault):
    with pytest.raises(Rejected, match=fault):
        by_mirrors(*PAIRS, TURN, first=first)


def test_mirrors_cannot_form_a_circle():
    nodes = split([1, 1]), split([2, 1]), leaf(), mirror(3), split([2, 1]), mirror(3, 3, depth=1)
    with pytest.raises(Rejected, match="does not assume"):
        bound(CORNER, proof([*PAIRS, TURN], *nodes, WITH_ONE), piece="queen")


def test_a_mirror_must_assume_what_lies_above_its_original():
    """Given cell 0, cell 1 is refuted. That says nothing of cell 2, unless cell 3 is given."""
    swap, above = symmetry([0, 3], [1, 2]), [split([0, 1]), leaf(), split([1, 1]), split([2, 1])]
    with pytest.raises(Rejected, match="does not assume"):
        bound("oo/oo", proof([swap], *above, leaf(), mirror(0, depth=1), leaf()))
    below = split([3, 1]), leaf(), mirror(0, depth=1)
    assert bound("oo/oo", proof([swap], *above, leaf(), *below, leaf())) == 4


def test_a_mirror_of_a_sum_must_assume_as_much():
    def mirrored(at):
        nodes = split([0, 1], [1, 1], at=1), split([2, 1], [3, 1], at=at), leaf(), mirror(0), leaf()
        return bound("oo/oo", proof([symmetry([0, 2], [1, 3])], *nodes))

    assert mirrored(1) == 4
    with pytest.raises(Rejected, match="does not assume"):
        mirrored(0)


@pytest.mark.parametrize(
    ("steps", "changes", "fault"),
    [
        ([*PAIRS, TURN], {"weights": [[1, 1], [1, 2]]}, "changes the form"),
        ([*PAIRS, TURN], {"on": "*o/Ro"}, "moves a pinned robot"),
        ([*PAIRS, TURN], {"sites": [[0, 1], [1, 0]]}, "no variable"),
        ([PAIRS[1], *PAIRS[1:], TURN], {}, "exclude each other"),
        ([*PAIRS, {"symmetry": [[1, 2], [2, 2]]}], {}, "no permutation"),
        ([*PAIRS, {"symmetry": [[1, 2], [1, 1], [2, 1]]}], {}, "twice"),
        (
            [*PAIRS, TURN, row("region-min", 0)],  # a later row counts too
            {"regions": [{"cells": [[1, 0]], "min": 1}]},
            "certificate lacks",
        ),
        ([*PAIRS, TURN, {"define": 8, "form": [[1, 1]], "at_least": 1}], {}, "certificate lacks"),
    ],
)
def test_a_false_symmetry(steps, changes, fault):
    with pytest.raises(Rejected, match=fault):
        by_mirrors(*steps, **changes)


def test_a_symmetry_must_keep_each_limit_and_each_shared_line():
    regions = [{"cells": [[at, 0], [at, 1]], "min": 1 + at} for at in range(2)]
    steps = [row("region-min", 0), row("region-min", 1), symmetry([0, 2], [1, 3])]
    with pytest.raises(Rejected, match="certificate lacks"):
        bound("oo/oo", proof(steps, leaf()), goal="dominate", regions=regions)
    with pytest.raises(Rejected, match="certificate lacks"):
        steps = [row("guard", [0, 0]), symmetry([1, 4])]
        bound("ooo/ooo", proof(steps, leaf()), goal="dominate")


def test_a_row_that_always_holds_breaks_no_symmetry():
    assert by_mirrors(*PAIRS, TURN, row("upper", 1)) == 1


def in_corner(*steps, groups=(0, 0, 1, 3, 4), most=1, above=(), **rules):
    nodes = [*above, decided(*steps, groups=groups, most=most), *[leaf()] * len(above)]
    return bound(CORNER, proof([*PAIRS, TURN], *nodes), piece="queen", **rules)


ALONE = (ASSUME, 0), (ROW, 0)


def test_decisions_by_hand(both):
    assert in_corner(*ALONE, (PACK, 1)) == 1
    assert in_corner(*ALONE, (MAP, 4), (MIRROR, 0), (ROW, 0)) == 1
    guards = [row("guard", [0, at]) for at in range(4)]
    counted = decided((COUNT, 0), groups=(0, 4, 4), most=-2)  # one robot sees three cells at most
    assert bound("oooo", proof(guards, counted), goal="dominate", reach=1) == 2
    steps = [*guards, row("budget", 0)]
    nothing = decided((COUNT, 5), groups=(0, 4, 5), most=None)
    assert bound("oooo", proof(steps, nothing), goal="dominate", reach=1, budget=1) is None


@pytest.mark.parametrize(
    ("steps", "changes", "fault"),
    [
        ([], {}, "do not exhaust"),
        (ALONE, {}, "do not exhaust"),
        ([*ALONE, (PACK, 1)], {"most": 0}, "do not exhaust"),
        ([*ALONE, (PACK, 1)], {"most": None}, "do not exhaust"),
        ([*ALONE, (PACK, 1), (ROW, 0)], {}, "step 3 "),
        ([*ALONE, (ASSUME, 0)], {}, "step 2 "),
        ([(ASSUME, 0), (ASSUME, 1)], {}, "step 1 "),
        *(([step], {}, "step 0 ") for step in [(ASSUME, 3), (ASSUME, 2**29 - 1), (6, 0), (7, 0)]),
        *(([step], {}, "step 0 ") for step in [(ROW, 5), (COUNT, 5), (COUNT, 0), (MIRROR, 1)]),
        *(([step], {}, "step 0 ") for step in [(PACK, 0), (PACK, 3), (MAP, 1), (MAP, 5)]),
        ([(ASSUME, 0), (MAP, 4), (MIRROR, 1)], {}, "step 2 "),
        ([], {"groups": (0, 4)}, "no runs"),
        ([], {"groups": (-1, 0, 4)}, "no runs"),
        ([], {"groups": (0, 2, 1)}, "no runs"),
        ([], {"groups": (0, 0, 5)}, "no runs"),
        ([], {"groups": (0, 1, 4)}, "does not fit"),
        ([], {"groups": (0, 0, 4, 4)}, "does not fit"),
        ([], {"weights": [[1, 1], [1, 2]]}, "changes the form"),
    ],
)
def test_false_decisions(both, steps, changes, fault):
    with pytest.raises(Rejected, match=fault):
        in_corner(*steps, **changes)


def test_counting_needs_a_row_that_limits_every_watcher(both):
    steps = [row("guard", [0, 0]), row("guard", [0, 3]), row("region-max", 0)]
    nothing = decided((COUNT, 3), groups=(0, 2, 3), most=None)
    regions = [{"cells": [[0, 0], [0, 1]], "max": 1}]
    with pytest.raises(Rejected, match="step 0 "):
        bound("oooo", proof(steps, nothing), goal="dominate", reach=1, regions=regions)


def test_decisions_cannot_mirror_below_the_upper_side_of_a_sum(both):
    steps = decided((MIRROR, 0), *ALONE, (PACK, 1), groups=(0, 0, 1, 3, 4), most=1)
    tree = proof([*PAIRS, TURN], split([1, 1], [2, 1]), leaf(), steps)
    with pytest.raises(Rejected, match="step 0 "):
        bound(CORNER, tree, piece="queen")


def test_a_symmetry_must_keep_the_variables_of_its_decisions():
    steps = [row("upper", 0), symmetry([0, 1])]
    with pytest.raises(Rejected, match="leaves the variables"):
        bound("oo", proof(steps, decided(groups=(0, 0, 2), most=0)), weights=[[0, 0]])


def test_damaged_or_huge_decisions(monkeypatch):
    good = decided(*ALONE, (PACK, 1), groups=(0, 0, 1, 3, 4), most=1)
    data = b64decode(good["decisions"])

    def fails(match, data=data, **changes):
        node = good | {"decisions": b64encode(data).decode()} | changes
        with pytest.raises(Rejected, match=match):
            bound(CORNER, proof([*PAIRS, TURN], node), piece="queen")

    fails("no kind of node", decisions="é")
    fails("not a whole number", bound=1.0)
    fails("not compressed", b"plain")
    for damaged in (data[:-2], data + b"more", zlib.compress(b"12345")):
        fails("damaged", damaged)
    monkeypatch.setattr(facts_module, "MAX_TERMS", 0)
    monkeypatch.setattr(facts_module, "MAX_TERMS_PER_CELL", 8)
    fails("limit of 32 terms")
    monkeypatch.undo()
    monkeypatch.setattr(decisions, "MAX_VARIABLES", 2)
    fails("limit of 2 variables")
    monkeypatch.undo()
    monkeypatch.setattr(decisions, "MAX_STEPS", 2)
    fails("limit of 2 steps")


def test_the_time_limit_ends_a_replay():
    table = Table(Facts(board(CORNER), Rules()), [], {1: 1}, (0, 0, 0), None)
    for run in (Replay.run, fast_decisions.run):
        with pytest.raises(OutOfTime):
            run(Replay(table, 1, {}), packed([(ROW, 0)]), 0.0)


def table_of(rows, rules):
    """With all rows, and the generators of the group."""
    program = Program(Problem(board(rows), Rules(**rules)))
    system, facts = system_of(program), Facts(program.problem.board, program.problem.rules)
    names = [row_name(program, number) for number in range(len(system.rhs))]
    needs = [name for name in names if name.kind == "guard"]
    lines = [name for name in names if name.kind in facts.rules.directions]
    steps = [each.to_json() for each in (*needs, *lines, *names)]
    for images in group_of(system, system.cells).generators:
        steps.append({"symmetry": np.array([program.keys, program.keys[images]]).T.tolist()})
    known = lemmas.derive(facts, read_certificate(facts.board, proof(steps)).lemmas, None)
    groups = 0, len(needs), len(needs) + len(lines), len(known)
    return facts, Table(facts, known, facts.objective, groups, None)


def outcome(run, replay, steps):
    try:
        return run(replay, packed(steps), None)
    except Rejected as error:
        return str(error)


def test_random_steps_prove_no_false_bound_and_both_replays_agree():
    refuted_by = Counter()
    for seed in range(24):
        rng, (rows, rules) = random.Random(seed), any_symmetric_problem(seed)
        if (best := oracle.optimum(rows, **rules)) is None:
            continue
        facts, table = table_of(rows, rules)
        false = int(best / facts.unit) - 1
        for most in (false, false, false + 1):
            replay, steps = Replay(table, most, facts.fixed), []
            while replay.cases and len(steps) < 1000:
                kind = rng.choice([ASSUME, ROW, ROW, COUNT, PACK, MAP, MAP, MIRROR, MIRROR])
                numbers = {MAP: [0, *table.symmetries], MIRROR: range(len(replay.cases)), PACK: [1]}
                numbers[ASSUME] = [0, *decisions.members(replay.cases[-1].free)]
                number = rng.choice(numbers.get(kind, [0, rng.randrange(len(table.rows))]))
                before, case = replay._images, replay.cases[-1]
                if not case.free and kind == ASSUME and len(steps) > 200 and rng.random() < 0.01:
                    break  # most likely at a solution
                if (is_refuted := replay.step(kind, number)) is None:
                    replay._images = before
                    continue
                steps.append((kind, number))
                if is_refuted:
                    refuted_by[kind] += 1
                    replay.close()
            assert replay.cases or most > false, seed
            at = rng.randrange(len(steps))
            edited = [*steps[:at], (rng.randrange(6), rng.randrange(8)), *steps[at + 1 :]]
            for each in (steps, edited):
                plain = outcome(Replay.run, Replay(table, most, facts.fixed), each)
                assert plain == outcome(fast_decisions.run, Replay(table, most, facts.fixed), each)
                assert plain is not None or most > false
    assert refuted_by.keys() == {ROW, COUNT, PACK, MIRROR}


@cache
def torus():
    """Five queens guard a 9×9 torus: OEIS A279404. Its sets take two words."""
    rules = Rules("queen", goal="guard", wrap=True)
    return placebots.solve(board(["o" * 9] * 9), rules=rules, seed=0).certificate


def test_one_change_to_the_problem_breaks_a_symmetric_proof():
    rules = {"piece": "queen", "goal": "guard", "wrap": True}
    assert bound(["o" * 9] * 9, torus(), **rules) == 5
    for seed in range(3):
        r, c = divmod(random.Random(seed).randrange(81), 9)

        def table(usual, odd, r=r, c=c):
            return [[odd if (i, j) == (r, c) else usual for j in range(9)] for i in range(9)]

        tables = [{"weights": table(2, 1)}, {"sites": table(1, 0)}, {"demand": table(1, 0)}]
        for change in tables:
            with pytest.raises(Rejected):
                bound(["o" * 9] * 9, torus(), **rules, **change)
        for symbol in "R#*":
            with pytest.raises(Rejected):
                bound(["".join(each) for each in table("o", symbol)], torus(), **rules)


def test_an_edited_proof_proves_no_more(both):
    rules, failed = {"piece": "queen", "goal": "guard", "wrap": True}, 0
    for seed in range(12):
        rng, edited = random.Random(seed), copy.deepcopy(torus())
        (node,) = edited["nodes"]
        if seed % 3 == 0:
            pairs = rng.choice([each for each in edited["lemmas"] if "symmetry" in each])[
                "symmetry"
            ]
            one, other = rng.sample(pairs, 2)
            one[1], other[1] = other[1], one[1]
        elif seed % 3 == 1:
            words = bytearray(zlib.decompress(b64decode(node["decisions"])))
            words[4 * rng.randrange(len(words) // 4)] ^= 1 << rng.randrange(8)
            node["decisions"] = b64encode(zlib.compress(words)).decode()
        else:
            node["bound"] = rng.choice([None, -6, -7])
        try:
            assert bound(["o" * 9] * 9, edited, **rules) == 5
        except Rejected:
            failed += 1
    assert failed >= 10
