import json
import random
from fractions import Fraction
from pathlib import Path

import pytest

import oracle
import placebots
from placebots import InputError, Rules
from support import DATA, SAMPLE, any_problem, any_watching_problem, board, cli, write
from verifier.steps import leaf
from verifier.test_definitions import define, two_rooks_are_needed
from vipr_reader import Proof


def exported(rows, **arguments):
    placebots.export(board(rows), "proof.vipr", **arguments)
    return Proof(Path("proof.vipr").read_text())


def solutions(proof):
    """Each set of robots that the file's constraints allow, with its best value."""
    robots = {}
    watched = []
    for variable, name in enumerate(proof.names):
        kind, row, col = name.split("_")
        assert proof.constraints[f"lower_{name}"].terms == {variable: -1}
        assert proof.constraints[f"upper_{name}"].terms == {variable: 1}
        assert proof.constraints[f"lower_{name}"].limit == 0
        assert proof.constraints[f"upper_{name}"].limit == 1
        if kind == "x":
            robots[variable] = int(row), int(col)
        else:
            watched.append((variable, proof.constraints[name]))
    found = {}
    for mask in range(2 ** len(robots)):
        ones = [variable for variable in robots if mask >> variable & 1]
        if proof.allows(ones):
            seen = [variable for variable, row in watched if row.allows([variable, *ones])]
            assert proof.allows(ones + seen)
            found[frozenset(map(robots.get, ones))] = proof.value(ones + seen)
    return found


def stored(rows, rules, placement, certificate):
    """A result as a user might write it by hand."""
    value = len(placement)
    record = {"schema": 1, "board": board(rows).sha256, "rules": rules, "status": "optimal"}
    return record | {
        "value": value,
        "bound": value,
        "placement": placement,
        "certificate": certificate,
    }


@pytest.mark.parametrize("problems", [any_problem, any_watching_problem])
def test_any_problem_is_stated_exactly_and_proved(problems):
    optima = []
    for seed in range(60):
        rows, rules = problems(seed, cells=9)
        proof = exported(rows, rules=Rules(**rules))
        assert solutions(proof) == oracle.placements(rows, **rules), seed
        assert proof.optimum == oracle.optimum(rows, **rules), seed
        optima.append(proof.optimum)
    assert None in optima


@pytest.mark.parametrize(
    ("size", "rules", "optimum", "steps"),
    [
        (6, Rules("king"), 9, ["clique"]),
        (6, Rules("queen", wrap=True), 4, ["clique"]),
        (6, Rules("queen", goal="dominate"), 3, []),
        (6, Rules(goal="guard"), 6, ["case", "both"]),
    ],
    ids=str,
)
def test_chessboard_problems_with_known_answers(size, rules, optimum, steps):
    assert exported(["o" * size] * size, rules=rules).optimum == optimum
    for step in steps:
        assert f"\n{step}" in Path("proof.vipr").read_text()


@pytest.mark.parametrize(
    "line", (DATA / "schema-1" / "results.jsonl").read_text().splitlines(), ids=len
)
def test_released_results_of_every_kind(line):
    rows, result = json.loads(line).values()
    proof = exported(rows, result=result)
    assert proof.optimum == oracle.optimum(rows, **result["rules"])


@pytest.mark.parametrize(
    ("rows", "rules", "placement", "cover"),
    [
        ("*ooo", {}, [[0, 1]], {"row": [[0, 0]], "column": []}),  # named from grass
        ("ooo", {"wrap": True}, [[0, 0]], {"row": [[0, 2]], "column": []}),
        ("ooo/*#*", {"reach": 1}, [[0, 0], [0, 2]], {"row": [[0, 1]], "column": [[0, 0]]}),
        (
            "oooRooo",
            {"reach": 2},
            [[0, 0], [0, 3], [0, 6]],
            {"row": [[0, 0], [0, 6]], "column": []},
        ),
    ],
)
def test_covers_that_name_their_blocks_from_any_cell(rows, rules, placement, cover):
    result = stored(rows, rules, placement, {"kind": "cover"} | cover)
    assert exported(rows, result=result).optimum == len(placement)


def test_every_kind_of_lemma_and_node():
    """A ring of five cells, with a cell apart."""
    rows = "ooooo/#####/o####"
    rules = {"moves": [[0, 1], [0, 4]], "reach": 1}
    lemmas = [{"row": ["row", [0, col]]} for col in range(4)]
    lemmas += [{"clique": [[0, 0], [0, 4]]}, {"row": ["upper", 10]}, {"clique": []}]
    lemmas.append({"round": [[0, 1], [1, 1], [2, 1], [3, 1], [4, 1], [6, 0]], "denominator": 2})
    ring = [[col, 1] for col in range(5)]
    lemmas.append(
        {
            "part": [*ring, [10, 0]],
            "nodes": [
                {"split": [[col, -2] for col in range(5)], "at": -5},
                {"contradiction": [[7, 1], [7, 1]], "assumed": [[0, 1]]},
                {"split": [], "at": 0},
                {"prices": [], "assumed": [[0, 1]], "denominator": 2},
                {"contradiction": [], "assumed": [[1, 1]]},
            ],
        }
    )
    nodes = [{"prices": [[8, 3], [5, 3]], "assumed": [], "denominator": 3}]
    certificate = {"kind": "lemmas", "lemmas": lemmas, "nodes": nodes}
    proof = exported(rows, result=stored(rows, rules, [[0, 0], [0, 2], [2, 0]], certificate))
    assert proof.optimum == oracle.optimum(rows.split("/"), **rules) == 3
    assert proof.reasons["uns"] == 2


@pytest.mark.parametrize(
    ("rows", "rules", "optimum"),
    [
        ("#*", Rules(), 0),
        ("#*", Rules(goal="cover", budget=1), 0),
        ("1*", Rules(goal="guard"), None),
        ("oo", Rules(weights=[[0, 0]]), 0),
        ("Ro/oo", Rules(weights=[[-2.5, 9], [9, 0.1]]), Fraction("-2.4")),
        ("oo/oo", Rules(goal="dominate", weights=[[-1, 0.25], [3, 3]]), Fraction("-0.75")),
    ],
)
def test_odd_boards_and_weights(rows, rules, optimum):
    assert exported(rows, rules=rules).optimum == optimum


@pytest.mark.parametrize(
    ("goal", "placement", "reached", "bound"),
    [
        ("most", [[0, 0]], 1, 3),
        ("most", None, None, 3),
        ("guard", [[0, 1]], 1, 0),
        ("guard", None, None, 0),
    ],
)
def test_a_bound_that_no_placement_meets_is_written_as_a_range(goal, placement, reached, bound):
    trivial = {"kind": "lemmas", "lemmas": [], "nodes": [leaf()]}
    result = stored("ooo", {"goal": goal}, [], trivial)
    result |= {"placement": placement, "value": reached, "bound": bound}
    result["status"] = "feasible" if placement else "unknown"
    with pytest.warns(placebots.InputWarning, match=f"only the bound {bound}"):
        proof = exported("ooo", result=result)
    assert (proof.reached, proof.bound) == (reached, bound)


def test_a_count_is_written_with_a_row_against_each_of_its_placements():
    for seed in range(20):
        rows, rules = any_problem(seed, cells=8)
        proof = exported(rows, result=placebots.count(board(rows), rules=Rules(**rules)))
        legal, optimal = oracle.placements(rows, **rules), oracle.optimal(rows, **rules)
        assert solutions(proof) == {p: value for p, value in legal.items() if p not in optimal}
        if proof.bound is not None:
            assert proof.sign * proof.bound < proof.sign * oracle.optimum(rows, **rules)


def test_the_reader_refuses_an_edited_proof():
    exported(["oooo"] * 4, rules=Rules("king"))
    lines = Path("proof.vipr").read_text().splitlines()
    first = next(at for at, line in enumerate(lines) if line.startswith("DER")) + 1
    for at in random.Random(0).sample(range(first, len(lines)), 5):
        name, sense, limit, rest = lines[at].split(maxsplit=3)
        edited = [*lines[:at], f"{name} {sense} {int(limit) - 1} {rest}", *lines[at + 1 :]]
        with pytest.raises(AssertionError):
            Proof("\n".join(edited))


def test_only_a_proved_result_is_written():
    write("proof.vipr", "mine")
    honest = placebots.solve(board("oo/o*")).to_dict()
    refused = {
        "is feasible": honest | {"status": "feasible", "bound": None, "certificate": None},
        "states the value 3": honest | {"value": 3, "bound": 3},
        "not proved complete": placebots.count(board("oo/o*"), rules=Rules("queen"), limit=1),
        "another map": placebots.solve(board("oo")),
    }
    for reason, result in refused.items():
        with pytest.raises(InputError, match=f"only a proved result.*{reason}"):
            exported("oo/o*", result=result)
    with pytest.raises(InputError, match="is for plain rules, not piece queen"):
        exported("oo/o*", result=honest, rules=Rules("queen"))
    with pytest.raises(InputError, match="the limit is 10,000,000"):
        exported(["o" * 300] * 300, rules=Rules(goal="guard"))
    assert Path("proof.vipr").read_text() == "mine"


def test_the_command():
    assert cli("export", SAMPLE, "--case", 2, "--out", "new.vipr").exit_code == 0
    assert Proof(Path("new.vipr").read_text()).optimum == 5
    write("saved.jsonl", cli("solve", SAMPLE, "--piece", "queen", "--json").stdout)
    words = ["export", SAMPLE, "--case", 2, "--result", "saved.jsonl", "--out"]
    assert cli(*words, "saved.vipr").exit_code == 0
    rows = str(placebots.read(SAMPLE)[1]).split()
    assert Proof(Path("saved.vipr").read_text()).optimum == oracle.optimum(rows, piece="queen")
    refusal = cli(*words, "model.lp")
    assert refusal.exit_code == 2 and ".vipr" in refusal.stderr
    assert cli(*words, "saved.vipr", "--formulation", "pairwise").exit_code == 2


def test_definitions_are_stated_and_exclude_no_placement():
    rows, rules = ["oo", "oo"], {"goal": "dominate"}
    certificate = two_rooks_are_needed()
    certificate["lemmas"].append(define(11, [[8, 2], [2, -1], [3, 0]], 2))
    proof = exported(rows, result=stored(rows, rules, [[0, 0], [1, 1]], certificate))
    assert proof.optimum == 2
    assert {"def_0_off", "def_0_on", "def_1_off", "def_1_on"} < proof.constraints.keys()
    for placement in oracle.placements(rows, **rules):
        robots = [2 * row + col for row, col in placement]
        top = 0 in robots or 1 in robots
        allowed = [ones for ones in ([], [4], [5], [4, 5]) if proof.allows(robots + ones)]
        assert allowed == [[4] * top + [5] * (top and 2 not in robots)]
