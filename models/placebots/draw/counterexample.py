"""A placement on which a model and the rules disagree."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from placebots.draw import maps, render, style
from placebots.draw.fractional import mark
from placebots.reduction.problem import Problem
from placebots.values.board import Cell


@style
def figure(
    problem: Problem, placement: Sequence[Cell], marked: Sequence[Cell], title: str, kind: str
) -> bytes:
    page = Figure((maps.INCHES, maps.INCHES))
    axes = page.add_axes((0.05, 0.05, 0.9, 0.9))
    maps.ground(axes, problem.board)
    if problem.goal.needs_watchers:
        maps.watched(axes, problem, placement)
    mark(axes, marked)
    maps.regions(axes, problem)
    maps.wrapping(axes, problem)
    maps.robots(axes, problem, placement, lasers=True)
    axes.set_title(title, size=11)
    return render(page, kind, dpi=100)
