"""The share that is watched, against the budget."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from placebots.draw import BLUE, ORANGE, render, style
from placebots.formats.captions import robot_word
from placebots.values.result import Result

MAX_LABELLED = 16
INCHES_OF_LABEL = 0.65


@style
def curve(results: Sequence[Result], kind: str) -> bytes:
    """An unproved result is hollow, with a line up to its bound."""
    page = Figure((max(6.4, INCHES_OF_LABEL * min(len(results), MAX_LABELLED)), 3.6))
    axes = page.add_subplot()
    placed = [each for each in results if each.share is not None]
    axes.plot(
        [each.rules.budget or 0 for each in placed], [each.share or 0 for each in placed], BLUE
    )
    for result in placed:
        budget, share = result.rules.budget or 0, result.share or 0
        face, label = (BLUE, "proved optimal") if result.proved else ("white", "not proved")
        axes.plot(budget, share, "o", color=BLUE, mfc=face, label=label, clip_on=False, zorder=3)
        if not result.proved and result.value and result.bound:
            most = min(1, share * float(result.bound) / float(result.value))
            axes.plot([budget] * 2, [share, most], "_-", c=ORANGE, markevery=[1], label="its bound")
        if len(placed) <= MAX_LABELLED:
            below = {"xytext": (4, -12), "textcoords": "offset points"}
            axes.annotate(f"{share:.1%}", (budget, share), size=8, **below)  # type: ignore[arg-type]
    board, rules = results[0].board, results[0].rules
    whole = "cells" if rules.weights is None else "weight"
    axes.set(xlabel=f"{robot_word(board, rules)}s", ylabel=f"share of the {whole} that is watched")
    axes.set_ylim(0, 1.02)
    axes.xaxis.set_major_locator(MaxNLocator(MAX_LABELLED, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color="#dddddd")
    axes.spines[["top", "right"]].set_visible(False)
    handles, labels = axes.get_legend_handles_labels()
    if key := dict(zip(labels, handles, strict=True)):
        axes.legend(key.values(), key.keys(), loc="lower right", frameon=False)
    return render(page, kind)
