"""A board's proof is searched for once, and every run is still checked."""

import json
from collections import Counter
from pathlib import Path

import pytest

import placebots
from placebots.run.runner import Run
from support import objects, write

# On an open 4×4 board. The last is optimal, since each row holds at most one queen.
QUEENS = {
    "two": [(0, 0), (1, 2)],
    "three": [(0, 0), (1, 2), (3, 1)],
    "four": [(0, 1), (1, 3), (2, 0), (3, 2)],
    "illegal": [(0, 0), (0, 1), (0, 2), (0, 3)],
}


@pytest.fixture
def searches(monkeypatch):
    """How often the prover was asked, by the side of the board."""
    counts = Counter()
    search = Run._search_for_proof

    def counting(self, method, claim, own):
        counts[self.problem.board.rows] += 1
        return search(self, method, claim, own)

    monkeypatch.setattr(Run, "_search_for_proof", counting)
    return counts


def bench(methods, seeds=(0,), sizes=(4,), jobs=1):
    for name, cells in QUEENS.items():
        write(f"{name}.py", f"def place(problem): return {cells}")
    text = f"""methods = {json.dumps(methods)}
seeds = {list(seeds)}
rules = {{piece = "queen"}}
generate = {{family = "open", sizes = {list(sizes)}}}"""
    placebots.bench(write("study.toml", text), "out", jobs=jobs)
    return [run["status"] for run in objects(Path("out/runs.jsonl").read_text())]


@pytest.mark.parametrize("jobs", [1, 3])
def test_one_search_serves_all_runs_on_a_board(searches, jobs):
    assert bench(["blocks:cbc"], seeds=range(3), sizes=[4, 5], jobs=jobs) == ["optimal"] * 6
    assert searches == {4: 1, 5: 1}


def test_later_runs_are_checked_even_after_a_resume(searches):
    methods = ["four.py", "three.py", "illegal.py", "blocks:cbc"]
    bench(methods[:1])
    assert bench(methods) == ["optimal", "invalid", "invalid", "optimal"]
    assert searches == {4: 1}


def test_the_provers_own_placement_closes_a_board_for_a_heuristic():
    write("mine.py", "import placebots\ndef place(problem): return placebots.Answer([(0, 0)])")
    assert bench(["mine.py"]) == ["feasible"]
    runs = placebots.load_runs("out")
    assert runs.loc[0, ["best_value", "best_bound", "gap"]].tolist() == [4, 4, 0.75]


def test_a_damaged_proof_costs_a_search_and_blames_no_method(searches):
    bench(["four.py"])
    (file,) = Path("out/proofs").iterdir()
    write(file, json.dumps(json.loads(file.read_text()) | {"certificate": {"kind": "trust me"}}))
    assert bench(["four.py"], seeds=range(3)) == ["optimal"] * 3
    assert searches == {4: 2}


def test_an_unfinished_search_is_repeated_only_for_a_better_placement(monkeypatch):
    searched = []

    def gives_up(self, method, claim, own):
        searched.append(own.value)

    monkeypatch.setattr(Run, "_search_for_proof", gives_up)
    statuses = bench(["three.py", "two.py", "four.py"], seeds=range(2))
    assert searched == [3, 4]
    assert statuses == ["feasible"] * 2 + ["invalid"] * 2 + ["feasible"] * 2
    assert placebots.load_runs("out")["refuted"].tolist() == [True] * 2 + [False] * 4
