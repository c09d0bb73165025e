"""Whole figures: the explanation's panels, and a notebook's thumbnail."""

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from placebots.draw import BLUE, RED, maps, render, style
from placebots.draw.graph import as_matrix, graph
from placebots.formats.answers import plain
from placebots.reduction import naming
from placebots.reduction.problem import Problem
from placebots.reduction.structure import Shape
from placebots.values.board import Board
from placebots.values.errors import counted
from placebots.values.result import Result
from placebots.values.rules import Rules


@style
def figure(problem: Problem, result: Result, kind: str) -> bytes:
    board, placement = problem.board, result.placement or ()
    detailed, network = maps.side(board) <= maps.DETAILED, Shape.NETWORK in problem.structure
    proof, prices = (
        (result.certificate or {}).get("kind"),
        naming.prices(problem, result.certificate),
    )
    count = 3 if network else 2 if detailed else 1
    height = maps.INCHES * (1 if network else max(0.3, board.rows / maps.side(board)))
    page = Figure((count * (maps.INCHES + 0.1), height + 0.8), layout="constrained")
    panels = page.subplots(1, count, squeeze=False)[0]
    maps.ground(panels[0], board)
    maps.robots(panels[0], problem, placement, lasers=True)
    titles = [_headline(result)]
    if count > 1:
        maps.ground(panels[1], board)
        maps.blocks(panels[1], problem, prices)
        maps.robots(panels[1], problem, placement if detailed else (), lasers=False)
        shown = {
            "cover": f" and a cover of {len(prices):,}",
            "prices": f", {len(prices):,} with a price",
        }
        titles.append(counted(len(problem.blocks), "block") + shown.get(str(proof), ""))
    if network:
        graph(panels[2], problem, placement, prices, priced=proof == "prices")
        titles.append("The graph and its matching" + ", priced" * (proof == "prices"))
    for letter, panel, title in zip("abc", panels, titles, strict=False):
        panel.set_title(f"({letter}) {title}", size=11)

    key: list[Artist] = [Patch(fc=c, ec="#888888", label=name) for name, c in maps.SHADES.items()]
    dots = network and as_matrix(problem)
    entries = [
        (True, "robot", "black", "o", 0),
        (board.pins, "pinned robot", "black", "s", 0),
        (detailed, "beam", RED, "", 2),
        (detailed, "block", BLUE, "", 1),
        (prices, "block in the cover" if proof == "cover" else "block with a price", BLUE, "", 7),
        (network, "open cell as an edge", "#aaaaaa", "." * dots, 0 if dots else 1),
        (network, "robot as an edge", "black", "." * dots, 0 if dots else 2.6),
    ]
    key += [
        Line2D([], [], label=label, color=colour, marker=marker, lw=width, solid_capstyle="butt")
        for wanted, label, colour, marker, width in entries
        if wanted
    ]
    columns = len(key) if count > 1 else 3
    page.legend(
        handles=key,
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        fontsize=9,
        columnspacing=1.2,
        handlelength=1.5,
    )
    return render(page, kind)


@style
def thumbnail(board: Board, result: Result | None = None) -> bytes:
    page = Figure((maps.INCHES, maps.INCHES))
    axes = page.add_axes((0.05, 0.05, 0.9, 0.9))
    maps.ground(axes, board)
    if result is None:
        maps.robots(axes, Problem(board, Rules()), board.pins, lasers=True)
    else:
        maps.robots(axes, Problem(board, result.rules), result.placement or (), lasers=True)
        axes.set_title(_headline(result))
    return render(page, ".png", dpi=80)


def _headline(result: Result) -> str:
    robots = counted(len(result.placement or ()), "robot")
    weighed = result.rules.weights is not None and result.value is not None
    rules = "" if result.rules == Rules() else f"\n{result.rules}"
    return f"{robots}{f' of weight {plain(result.value)}' * weighed}: {result.status}{rules}"
