import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.image import imread

import oracle
import placebots
from placebots import InputError, Rules
from placebots.plot import RED
from support import FIRST, SAMPLE, any_problem, board, cli


def plotted(result, **options):
    axes = Figure().add_subplot()
    assert result.plot(ax=axes, **options) is axes
    return axes


def solved(rows, **rules):
    return placebots.solve(board(rows), rules=Rules(**rules))


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def marked(axes, colour):
    """The cells that have a marker of this colour."""
    return {
        (round(y), round(x))
        for marks in axes.collections
        if isinstance(marks, PathCollection) and to_hex(marks.get_facecolor()[0]) == colour
        for x, y in marks.get_offsets()
    }


def beams(axes):
    return {
        tuple(map(tuple, segment))
        for lines in axes.collections
        if isinstance(lines, LineCollection) and to_hex(lines.get_color()[0]) == RED.lower()
        for segment in lines.get_segments()
    }


def texts(name):
    """Matplotlib puts each line of text into an SVG file as a comment."""
    return " ".join(re.findall(r"<!-- (.*?) -->", Path(name).read_text()))


def test_robots_and_watched_cells_are_where_exhaustive_search_has_them():
    with_gaps = 0
    for seed in range(50):
        rows, rules = any_problem(seed)
        result = solved(rows, **rules)
        axes = plotted(result)
        colour = "#fffdf0" if result.board.clues else "#000000"
        assert marked(axes, colour) == set(result.placement or result.board.pins), seed
        if result.placement is None or rules["goal"] == "most":
            assert len(axes.images) == 1 and "watched" not in legend(axes)
            continue
        piece = rules.get("piece")
        reach = 1 if piece in ("king", "knight") else rules.get("reach")
        seen = set(result.placement)
        for axis in oracle.axes(rules.get("moves") or oracle.MOVES[piece]):
            for robot in result.placement:
                seen |= oracle.seen(rows, robot, axis, reach, rules["wrap"])
        cells = {(r, c) for r, row in enumerate(rows) for c, s in enumerate(row) if s in "oR"}
        shaded = {tuple(at) for image in axes.images[1:] for at in np.argwhere(image.get_array())}
        assert shaded == seen & cells, seed
        assert marked(axes, "#555555") == cells - seen, seed
        assert ("not watched" in legend(axes)) == bool(cells - seen)
        with_gaps += bool(cells - seen)
    assert with_gaps >= 2


def test_a_wrapped_beam_leaves_at_one_edge_and_comes_in_at_the_other():
    axes = plotted(solved("#####/o*#Ro/#####", wrap=True))
    assert beams(axes) == {((3, 1), (5, 1)), ((-1, 1), (1, 1))}
    assert "edges are joined" in legend(axes)


def test_a_jump_is_marked_where_it_lands():
    axes = plotted(solved("R##/##o/###", piece="knight"))
    assert beams(axes) == {((0, 0), (2, 1))}
    assert marked(axes, "#ffffff") == {(1, 2)}
    assert legend(axes) == ["open", "wall", "jump", "pinned robot"]


def test_beams_can_be_turned_off():
    result = solved("ooo/ooo", piece="queen")
    assert beams(plotted(result)) and not beams(plotted(result, beams=False))
    for command in ("solve", "explain"):
        cli(command, SAMPLE, "--out", "on.svg")
        cli(command, SAMPLE, "--out", "off.svg", "--no-beams")
        assert "beam" in texts("on.svg") and "beam" not in texts("off.svg")


def test_clues_and_regions_show_their_numbers():
    regions = [{"cells": [[0, 0], [1, 0]], "min": 1, "max": 2}, {"cells": [[1, 2]], "max": 0}]
    axes = plotted(solved("o2o/ooo", goal="dominate", regions=regions))
    assert {text.get_text() for text in axes.texts} == {"2", "1–2", "≤0"}
    assert "lamp" in legend(axes)


def test_the_title_says_what_is_proved():
    result = solved("o#o#o")
    assert plotted(result).get_title() == "3 robots: optimal"
    unproved = replace(result, status="feasible", bound=4)
    assert plotted(unproved).get_title() == "3 robots: feasible\nthe optimum is between 3 and 4"
    assert plotted(solved("o#o", goal="guard", budget=1)).get_title().startswith("No placement is")
    illegal = placebots.check(board("o#o"), [(0, 1)], rules=Rules(goal="guard"))
    assert "invalid\na robot stands on the wall" in plotted(illegal).get_title()


@pytest.mark.parametrize(
    ("rows", "rules", "titles"),
    [
        ("#*", Rules(), ["0 robots"]),
        ("oo/o*", Rules(), ["(a) 2 robots", "(b) 4 blocks and a cover of 2", "(c) The graph"]),
        ("Ro/oo", Rules(weights=[[1, 2], [3, 4.5]]), ["of weight 5.5", "a multiplier", "(c)"]),
        ("o#" * 70, Rules("bishop", wrap=True), ["(a) 70 robots", "(b)", "(c) The graph"]),
        (["oooo"] * 4, Rules("king", wrap=True), ["(a) 4 robots", "(b) The proof uses 4 cliques"]),
        ("o#o", Rules(goal="guard"), ["(a) 2 robots", "(b) The proof uses 2 cells"]),
        (["oooooo"] * 6, Rules(goal="guard"), ["(a) 6 robots", "(b) The proof uses 1 rectangle"]),
        (["o" * 8] * 8, Rules("queen", goal="dominate"), ["5 robots: optimal"]),  # a tree
        ("o2o", Rules(budget=1), ["infeasible budget 1 The proof uses 1 clue"]),
    ],
    ids=range(9),
)
def test_an_explanation_has_just_the_panels_that_show_something(rows, rules, titles):
    placebots.explain(board(rows), rules=rules).save("figure.svg")
    shown = texts("figure.svg")
    assert all(title in shown for title in titles), shown
    assert len(re.findall(r"\([abc]\)", shown)) == (len(titles) if len(titles) > 1 else 0)


@pytest.mark.parametrize(
    ("kind", "start"), [("svg", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]
)
@pytest.mark.parametrize("command", ["solve", "explain"])
def test_each_kind_of_file(command, kind, start):
    assert cli(command, SAMPLE, "--out", f"figure.{kind}").exit_code == 0
    assert Path(f"figure.{kind}").read_bytes().startswith(start)


def test_solve_draws_the_first_case_or_the_one_asked_for():
    both = cli("solve", SAMPLE, "--out", "first.svg")
    assert both.stdout == cli("solve", SAMPLE).stdout and "case 1 of 2" in both.stderr
    assert cli("solve", SAMPLE, "--case", 2, "--out", "second.svg").stdout == "Case :2\n5\n"
    assert "3 robots" in texts("first.svg") and "5 robots" in texts("second.svg")
    refused = cli("solve", SAMPLE, "--out", "figure.gif")
    assert (refused.exit_code, refused.stdout) == (2, "")


def test_plot_makes_a_figure_of_its_own_or_takes_one_axes():
    from matplotlib import pyplot

    result = solved("oo")
    assert result.plot().figure is pyplot.gcf()
    pyplot.close()
    with pytest.raises(InputError, match="one Matplotlib Axes"):
        result.plot(Figure().subplots(2))


def test_a_notebook_shows_the_robots():
    things = board(FIRST), placebots.solve(board(FIRST))
    bare, with_robots = (imread(io.BytesIO(thing._repr_png_()))[..., :3] for thing in things)
    assert (with_robots.max(axis=2) == 0).sum() > (bare.max(axis=2) == 0).sum() + 1000
