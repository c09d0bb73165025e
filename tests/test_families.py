import pytest

import placebots
from placebots import InputError
from placebots.lab.generate import FAMILIES
from support import cli


@pytest.mark.parametrize("family", FAMILIES)
def test_any_shape(family):
    for rows, cols in [(1, 1), (1, 9), (9, 1), (5, 6), (7, 20), (20, 7)]:
        (made,) = placebots.generate(family, rows, cols)
        assert (made.rows, made.cols) == (rows, cols)
    assert family in cli("generate", "--help").stdout


def test_shares():
    (made,) = placebots.generate("random", 200, walls=0.1, grass=0.3)
    assert [made.cells.count(s) / 200**2 for s in b"#*"] == pytest.approx([0.1, 0.3], abs=0.01)


def test_a_chain_forces_a_path_through_every_robot():
    explanation = placebots.explain(placebots.generate("chain", 50)[0])
    assert max(map(len, explanation.paths)) == 2 * explanation.result.value - 1 > 400


@pytest.mark.parametrize(
    "arguments",
    [
        {"walls": 0.7, "grass": 0.7},
        {"walls": -1},
        {"rows": 10**5},
        {"count": 0},
        {"family": "maze"},
    ],
)
def test_refusals(arguments):
    with pytest.raises(InputError):
        placebots.generate(**{"family": "random"} | arguments)


def test_a_map_that_a_judge_cannot_spell_is_refused():
    assert "has no grass" in cli("generate", "chain", "--format", "firenet").stderr
    assert cli("generate", "staircase", "--format", "poj3041").stdout.startswith("10 19\n")


def test_maps_for_a_judge_that_has_no_grass():
    (made,) = placebots.generate("random", 20, format="poj2226")
    assert set(made.cells) == set(b"o#")
    assert (
        placebots.Board.parse(
            cli("generate", "random", "--rows", 20, "--format", "poj2226").stdout, "poj2226"
        )
        == made
    )
