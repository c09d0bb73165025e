from hypothesis import given, settings

import oracle
import placebots
from placebots import Rules
from placebots.problem.summary import summarise
from support import any_problem, board, maps, variants


@settings(max_examples=150)
@given(variants(flow=True))
def test_usage_against_exhaustive_search(variant):
    rows, rules = variant
    if oracle.optimum(rows, **rules) is not None:
        assert placebots.explain(board(rows), rules=Rules(**rules)).usage == oracle.usage(
            rows, **rules
        )


@settings(max_examples=40)
@given(maps(4))
def test_each_path_adds_a_robot_and_keeps_the_placement_legal(rows):
    explanation, legal, robots = (
        placebots.explain(board(rows)),
        oracle.placements(rows),
        frozenset(),
    )
    for count, path in enumerate(explanation.paths, 1):
        robots ^= frozenset(path)
        assert legal[robots] == count
    assert robots == set(explanation.result.placement)


def test_the_words():
    text = str(placebots.explain(board("oo/o*")))
    assert "r2 - c1 = r1 - c2: put on (1, 0) (0, 1), take from (0, 0)" in text
    assert "A cover of 2 blocks" in text


def words(rows, **rules):
    return " ".join(str(placebots.explain(board(rows), rules=Rules(**rules))).split())


def test_the_words_say_what_a_proof_rests_on():
    kings = words(["oooo"] * 4, piece="king")
    assert "No placement beats 4." in kings and "4 cliques: " in kings
    assert "1 × clique (2, 2) (2, 3) (3, 2) (3, 3)" in kings
    queens = words(["ooooooo"] * 7, piece="queen", goal="dominate")
    assert "No placement beats 4." in queens and "a tree of" in queens and " × " not in queens
    assert "r1: 0.25" in words("oo", weights=[[0.25, 0.25]])


def test_the_words_for_an_infeasible_puzzle():
    text = words("o2o", goal="guard", budget=1)
    assert "No placement is legal." in text and "The sum is a contradiction." in text
    assert "1 × budget" in text and "1 × clue minimum (0, 1)" in text


def test_the_words_follow_the_goal():
    text = words("ooo#o", goal="cover", budget=1, reach=1)
    assert "1 robot watching 3 of 4 open cells" in text and "+R+#o" in text
    assert "Robots may hit each other." in text and "takes at most" not in text


def test_any_problem_is_explained_truly():
    priced = 0
    for seed in range(60):
        rows, rules = any_problem(seed)
        explanation = placebots.explain(board(rows), rules=Rules(**rules))
        problem = explanation.problem
        optimum = oracle.optimum(rows, **rules)
        assert ("No placement is legal" in str(explanation)) == (optimum is None), seed
        names = [block["name"] for block in explanation.to_dict()["blocks"]]
        assert len(set(names)) == len(names), seed
        summary = summarise(problem, explanation.result._certificate)
        only_hits = len(summary.of_kind("block", "clique")) == len(summary.facts)
        if problem.rules.goal != "most" or not only_hits or summary.cuts or summary.splits:
            continue
        if optimum is not None and not problem.board.pins and summary.parts <= 1:
            # The prices that are shown must give the bound by hand.
            left = dict(problem.weights)
            for fact in summary.facts:
                left |= {cell: left[cell] - fact.dual for cell in fact.cells}
            paid = problem.rules.per_block * sum(fact.dual for fact in summary.facts)
            total = paid + sum(max(0, each) for each in left.values())
            assert optimum <= total < optimum + problem.gains.unit, seed
            priced += bool(summary.facts)
    assert priced >= 5


def test_a_proof_names_its_families_and_draws_their_rooms(tmp_path):
    """Two open rooms of 4×4 need four rooks each, where the LP has 16/7."""
    explained = placebots.explain(board(["oooo#oooo"] * 4), rules=Rules(goal="dominate"))
    text = " ".join(str(explained).split())
    assert "2 rectangles: all of its rows hold a robot, or all of its columns do" in text
    assert "rectangle of 16 cells, from (0, 5) to (3, 8)" in text
    explained.save(tmp_path / "proof.svg")
    assert "The proof uses 2 rectangles" in (tmp_path / "proof.svg").read_text()
