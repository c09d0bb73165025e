import io

import pytest
from hypothesis import given, settings
from matplotlib.image import imread

import oracle
import placebots
from placebots import Rules
from support import FIRST, SAMPLE, board, cli, maps, variants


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


@pytest.mark.parametrize(
    ("kind", "start"), [("svg", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]
)
def test_pictures(tmp_path, kind, start):
    assert cli("explain", SAMPLE, "--out", f"figure.{kind}").exit_code == 0
    assert (tmp_path / f"figure.{kind}").read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("rows", "rules", "title"),
    [
        ("#*", Rules(), "0 robots"),
        ("Ro/oo", Rules(weights=[[1, 2], [3, 4.5]]), "2 robots of weight 5.5"),
        ("ooo/ooo", Rules("queen", reach=1), "2 robots"),
        ("oo/oo", Rules(goal="guard"), "2 robots"),
        ("o#" * 70, Rules("bishop"), "70 robots"),
    ],
    ids=range(5),
)
def test_variants_in_words_and_pictures(tmp_path, rows, rules, title):
    explanation = placebots.explain(board(rows), rules=rules)
    explanation.save("figure.svg")
    assert f"(a) {title}: optimal" in (tmp_path / "figure.svg").read_text()
    assert "The proof" in str(explanation)


def test_a_notebook_shows_the_robots():
    things = board(FIRST), placebots.solve(board(FIRST))
    empty, solved = (imread(io.BytesIO(thing._repr_png_()))[..., :3] for thing in things)
    assert (solved.max(axis=2) == 0).sum() > (empty.max(axis=2) == 0).sum() + 1000
