"""Symmetry and backtracking in the search, against exhaustive search and published values."""

import json
import math
import os
import subprocess
import sys
import zlib
from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import oracle
import placebots
import test_graphs
from placebots import Board, InputError, Problem, Rules
from placebots.certify import search
from placebots.certify.certificate import system_of
from placebots.certify.enumeration import enumerate_placements
from placebots.lab import vipr
from placebots.lab.unfolding import unfolded
from placebots.limits import Limits
from placebots.mip import hybrid
from placebots.mip.backtracking import Backtracker
from placebots.mip.symmetry import group_of
from placebots.model.certificate import Decisions, Lemmas, Mirror, Part
from placebots.model.settings import Settings
from placebots.problem.rows import Program
from placebots.run.problems import problem_of
from placebots.verifier import check_count, proved_bound
from placebots.verifier.facts import Facts
from support import any_problem, any_symmetric_problem, any_watching_problem, board, searched
from test_constraints import Made
from vipr_reader import Proof

BACKTRACKING = hybrid.BACKTRACKING
QUEENS_GUARD = Rules("queen", goal="guard", wrap=True)
ALL_STEPS = {"assume", "row", "count", "pack", "map", "mirror"}


def square(side):
    return board(["o" * side] * side)


def steps_in(certificate):
    found = Counter()
    for node in certificate.all_nodes if isinstance(certificate, Lemmas) else ():
        found["leaf"] += isinstance(node, Mirror)
        if isinstance(node, Decisions):
            names = "assume", "row", "count", "pack", "map", "mirror"
            found.update(names[first % 8] for first in zlib.decompress(node.steps)[::4])
    return +found


@pytest.fixture
def force(monkeypatch):
    """Small problems end before either is tried. So begin with backtracking, or with mirrors."""
    init = hybrid.HybridTree.__init__

    def force(backtracks, leaf_work=0.2):
        def forced(tree, *arguments, **options):
            init(tree, *arguments, **options)
            tree._wakes_at, tree._reviews_at = 0, math.inf
            tree.backtracks = backtracks and tree._backtracker is not None

        monkeypatch.setattr(hybrid.HybridTree, "__init__", forced)
        tuning = BACKTRACKING._replace(leaf_work=leaf_work, probes=2, dive_share=0)
        monkeypatch.setattr(hybrid, "BACKTRACKING", tuning)

    return force


def problems(seed):
    """Each with all its legal placements and its optimum."""
    for rows, rules in (any_symmetric_problem(seed), any_problem(seed), any_watching_problem(seed)):
        values = oracle.placements(rows, **rules)
        best = oracle.best(values.values(), rules["goal"])
        yield problem_of(board(rows), Rules(**rules)), values, best
    graph, on_cells, rules = test_graphs.any_graph(seed)
    values = test_graphs.legal(graph, on_cells, **rules)
    best = oracle.best(values.values(), rules["goal"])
    yield problem_of(graph, Rules(**rules)), values, best


def with_all_three(problem, **options):
    return searched(problem, bare=True, **{"symmetry": "on", "backtracking": "on"} | options)[0]


SEEDS = range(30)


def test_backtracking_agrees_with_exhaustive_search(force):
    used = Counter()
    for seed in SEEDS:
        force(True, leaf_work=2e-6 if seed % 2 else 0.2)  # so that trees are split too
        for problem, _, best in problems(seed):
            verdict = with_all_three(problem)
            assert (verdict.proved, verdict.value) == (True, best), seed
            used += steps_in(verdict.certificate)
    assert used.keys() == ALL_STEPS


def test_backtracking_under_constraints(force):
    force(True)
    used = Counter()
    for seed in SEEDS:
        made = Made(seed)
        verdict = with_all_three(problem_of(made.board, made.rules))
        assert (verdict.proved, verdict.value) == (True, made.optimum), seed
        used += steps_in(verdict.certificate)
    assert used["assume"] and used["row"]


def test_the_tree_of_the_lp_with_mirrors_agrees_with_exhaustive_search(force):
    used = Counter()
    for seed in SEEDS:
        force(False)
        rows, rules = any_symmetric_problem(seed)
        verdict = with_all_three(Problem(board(rows), Rules(**rules)))
        assert (verdict.proved, verdict.value) == (True, oracle.optimum(rows, **rules)), seed
        used += steps_in(verdict.certificate)
    assert used["leaf"]


@pytest.mark.parametrize("backtracks", [True, False])
def test_a_count_agrees_with_exhaustive_search(force, backtracks):
    used = Counter()
    for seed in SEEDS[::2]:
        force(backtracks, leaf_work=2e-6 if seed % 4 else 0.2)
        for problem, values, best in list(problems(seed))[: 4 if backtracks else 1]:
            wanted = {robots for robots, value in values.items() if value == best}
            if not 0 < len(wanted) <= 200:
                continue
            one = searched(problem)[0].placement
            found = list(enumerate_placements(problem, Settings(), Limits(), one, 200))
            listed = [placement for each in found for placement in each.placements]
            count = check_count(problem.board, problem.rules, listed, found[-1].certificate)
            assert count.proved and set(map(frozenset, listed)) == wanted, seed
            used += steps_in(found[-1].certificate)
    assert used["mirror" if backtracks else "leaf"]


def test_decisions_that_are_written_out_prove_the_same_by_linear_leaves(force):
    used = Counter()
    for seed in SEEDS:
        force(True, leaf_work=2e-6 if seed % 2 else 0.2)
        for problem, _, best in list(problems(seed))[::3]:
            proof = with_all_three(problem, symmetry="off").certificate
            if steps := steps_in(proof):
                plain = unfolded(Facts(problem.board, problem.rules), proof)
                assert not steps_in(plain)
                assert proved_bound(problem.board, problem.rules, plain) == best, seed
                used += steps
    assert used.keys() == ALL_STEPS - {"map", "mirror"}


@pytest.mark.parametrize(
    ("on", "rules", "order"),
    [
        (square(6), Rules("queen", goal="dominate"), 8),
        (board(["o" * 7] * 5), Rules("knight", goal="dominate"), 4),
        # The shifts, each with the 4 turns and 2 sides of an octagon, and the 3 scales ±1, ±2, ±3.
        (square(7), QUEENS_GUARD, 49 * 8 * 3 * 2),
        (square(8), Rules(reach=1, goal="dominate", wrap=True), 64 * 8),
        (Board.from_graph(nx.petersen_graph()), Rules(), 120),
        (Board.from_graph(nx.frucht_graph()), Rules(goal="dominate"), 1),
        (board(["Roooo"] + ["o" * 5] * 4), Rules("queen"), 2),
    ],
)
def test_the_order_of_the_group(on, rules, order):
    system = system_of(Program(problem_of(on, rules)))
    images = group_of(system, system.cells).images
    assert images.shape[1] == len(np.unique(images, axis=1).T) == order


def test_symmetry_and_backtracking_each_save_work():
    """Twelve queens do not fit on a 12×12 torus, and ten do: OEIS A085801."""
    problem = Problem(square(12), Rules("queen", wrap=True))
    verdict, _, limits = searched(problem, nodes=50_000)
    assert (verdict.status, verdict.value) == ("optimal", 10)
    again = searched(problem, nodes=50_000)
    assert (again[0].certificate, again[2].nodes) == (verdict.certificate, limits.nodes)
    assert searched(problem, symmetry="off")[2].nodes > 100 * limits.nodes

    small = Problem(square(8), Rules("queen", wrap=True))
    by_lp = {"bare": True, "heuristics": "annealing", "nodes": 150}
    assert searched(small, symmetry="on", **by_lp)[0].proved
    assert not searched(small, **by_lp)[0].proved


def test_the_lp_keeps_a_problem_on_which_backtracking_is_hopeless():
    (on,) = placebots.generate("random", 20)
    verdict, _, limits = searched(Problem(on, Rules("queen")))
    assert verdict.proved and limits.nodes < 1000 and limits.work < 1


def test_backtracking_hands_back_what_it_has_misjudged(monkeypatch):
    probe = Backtracker.probe
    monkeypatch.setattr(Backtracker, "probe", lambda *arguments: probe(*arguments) and (1e-6, 1))
    monkeypatch.setattr(hybrid, "BACKTRACKING", BACKTRACKING._replace(leaf_work=0.01, overrun=1))
    change_over, changes = hybrid.HybridTree._change_over, []
    monkeypatch.setattr(
        hybrid.HybridTree, "_change_over", lambda t: changes.append(t.backtracks) or change_over(t)
    )
    verdict = searched(Problem(square(13), Rules("knight", goal="dominate")))[0]
    assert (verdict.status, verdict.value) == ("optimal", 28)  # OEIS A006075
    assert changes[:2] == [False, True]


def test_the_lp_keeps_maximum_coverage():
    verdict, _, limits = searched(Problem(square(7), Rules("queen", goal="cover", budget=3)))
    assert verdict.proved and limits.nodes < 10_000


def test_a_search_is_continued_from_its_decisions(force):
    """Seven queens guard a 14×14 torus: OEIS A279404."""
    force(True, leaf_work=1e-4)
    problem = Problem(square(14), QUEENS_GUARD)
    options = {"bare": True, "heuristics": "weighting", "symmetry": "on", "backtracking": "on"}
    third = searched(problem, nodes=10**5, **options)[2].nodes // 3
    verdict = searched(problem, nodes=third, **options)[0]
    assert not verdict.proved and steps_in(verdict.certificate)["assume"]
    for _ in range(5):
        verdict = (
            verdict if verdict.proved else searched(problem, verdict, nodes=third, **options)[0]
        )
    assert (verdict.status, verdict.value) == ("optimal", 7)
    assert len(verdict.certificate.lemmas) < 14 * 14 + 4 * 14 + 10  # each row stands once


def test_a_continued_search_begins_another_local_search(monkeypatch):
    build, seeds = search.build_solver, []
    monkeypatch.setattr(search, "build_solver", lambda *a: seeds.append(a[3]) or build(*a))
    problem = Problem(square(8), Rules("queen", goal="dominate"))
    start = searched(problem, nodes=4)[0]
    for params in ({}, {}, {"nodes": 4}, {"nodes": 4}):
        searched(problem, start, **params)
    assert len(set(seeds)) == 4 and seeds[-1] == seeds[-2]  # a node limit still repeats


def test_a_search_that_cannot_end_still_refutes_the_best_values(monkeypatch):
    monkeypatch.setattr(hybrid, "BACKTRACKING", BACKTRACKING._replace(leaf_work=0.02))
    problem = Problem(square(18), QUEENS_GUARD)  # 10, where the LP's bound is 5
    limits = []

    def stop(claim):
        if claim.progress.bound is not None and claim.progress.bound >= 8:
            limits[0].interrupted = True

    monkeypatch.setattr("support.Limits", lambda **_: limits.append(Limits()) or limits[0])
    verdict = searched(problem, watch=stop)[0]
    assert 8 <= verdict.bound < 10
    assert any(isinstance(each, Part) and each.family for each in verdict.certificate.lemmas)


def test_workers_backtrack_too(force, monkeypatch):
    from placebots.mip import parallel

    force(True, leaf_work=1e-3)
    eager = parallel.PARALLEL._replace(ramp_up_work=0, waiting_share=math.inf)
    monkeypatch.setattr(parallel, "PARALLEL", eager)
    merge, merged = parallel.attach_subtree, []
    monkeypatch.setattr(parallel, "attach_subtree", lambda *a: merged.append(a) or merge(*a))
    problem = Problem(square(11), Rules("queen", goal="dominate"))  # OEIS A002564: 5, in 2 ways
    settings = Settings(threads=2)
    one = searched(problem)[0].placement
    found = list(enumerate_placements(problem, settings, Limits(), one, 100))
    listed = [placement for each in found for placement in each.placements]
    count = check_count(problem.board, problem.rules, listed, found[-1].certificate)
    assert (count.proved, count.value, count.count) == (True, 5, 2) and merged


def test_a_count_multiplies_out():
    """OEIS A002564 and A002563."""
    rules = Rules("queen", goal="dominate")
    count = placebots.count(square(9), rules=rules, params={"symmetry": "on"})
    assert (count.proved, count.count, count.distinct) == (True, 114, 21)
    assert steps_in(count._certificate)["mirror"]
    with pytest.raises(InputError, match="count has no parameter 'cuts'"):
        placebots.count(square(4), params={"cuts": "off"})


def test_a_switch_is_on_or_off():
    with pytest.raises(InputError, match="symmetry is on or off, not 'maybe'"):
        placebots.solve(square(4), rules=QUEENS_GUARD, params={"symmetry": "maybe"})


def test_a_symmetric_proof_is_exported_as_a_plain_one(monkeypatch):
    on, rules = square(6), Rules("queen", goal="guard", wrap=True)
    saved = placebots.solve(on, rules=rules).to_dict()
    assert "symmetry" in json.dumps(saved["certificate"])
    placebots.export(on, "proof.vipr", result=saved)
    assert Proof(Path("proof.vipr").read_text()).optimum == 4
    monkeypatch.setattr(vipr, "unfolded_size", lambda *_: math.inf)
    monkeypatch.setattr(vipr, "solve", lambda *_, **__: placebots.check(on, saved))
    with pytest.raises(InputError, match="no step for the symmetry"):
        placebots.export(on, "other.vipr", result=saved)


def test_a_symmetric_count_is_exported():
    on = square(7)
    saved = placebots.count(on, rules=Rules("queen")).to_dict()
    assert saved["count"] == 40 and "symmetry" in json.dumps(saved["certificate"])
    placebots.export(on, "proof.vipr", result=saved)
    assert Proof(Path("proof.vipr").read_text()).bound in (None, 6)


def test_a_mirror_is_proved_with_asserts_turned_off():
    """Six queens are the most on a torus of side 8 (OEIS A085801)."""
    script = """import placebots
(board,), rules = placebots.generate("open", 8), placebots.Rules("queen", wrap=True)
result = placebots.solve(board, rules=rules, params={"backtracking": "off"})
print(result.status, result.value, "mirror" in str(result.certificate))"""
    environment = os.environ | {"PYTHONOPTIMIZE": "1"}  # which the worker inherits
    said = subprocess.check_output([sys.executable, "-c", script], env=environment)
    assert said == b"optimal 6 True\n"
