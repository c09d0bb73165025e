"""The figures of a report. Each has one panel for each set of rules."""

import textwrap
from collections.abc import Callable, Iterable, Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter

from placebots.draw import BLUE, GREEN, ORANGE, PINK, RED, SKY, render, style
from placebots.study.analysis import lp_gaps
from placebots.study.comparison import Comparison, shifted_means
from placebots.study.statistics import Floats, performance_ratios

Looks = Mapping[str, Mapping[str, Any]]  # each method's colour, marker and dashes

PANEL = (3.4, 2.5)  # inches of one panel's axes, to suit a journal's column and a phone
MAX_POINTS = 400  # of one line or one cloud; more cannot be told apart
MAX_SIZES = 16  # above this, similar sizes are taken together
VIRTUAL_BEST: dict[str, Any] = {"color": "black", "lw": 5, "alpha": 0.25, "label": "virtual best"}


def looks_of(labels: Iterable[str]) -> Looks:
    """The three cycles' lengths share no factor, so many methods stay apart, in grey too."""
    colours = cycle([BLUE, RED, GREEN, ORANGE, PINK, SKY, "#555555"])
    markers = cycle("osD^v")
    dashes = cycle(["-", "--", "-.", ":"])
    return {
        label: {"color": colour, "marker": marker, "ls": dash, "ms": 4, "lw": 1.4, "label": label}
        for label, colour, marker, dash in zip(labels, colours, markers, dashes, strict=False)
    }


def _finishing_times(comparison: Comparison) -> pd.DataFrame:
    """A row per board and seed, a column per method, and infinity where a run does not count."""
    runs = comparison.ranked_runs
    runs = runs.assign(time=runs["charged"].where(runs["counts"], np.inf))
    times = runs.pivot(index=["instance", "seed"], columns="label", values="time")
    return times[comparison.ranked]


def _ascending(values: Floats) -> tuple[Floats, Floats]:
    """The finite values in order, thinned out, and how many are at most each."""
    finite = np.sort(values[np.isfinite(values)])
    kept = np.linspace(0, len(finite) - 1, min(len(finite), MAX_POINTS)).round().astype(int)
    return finite[kept], kept + 1.0


def _mark_every(points: int) -> int:
    return max(1, points // 6)


def _profile(axes: Axes, comparison: Comparison, looks: Looks) -> None:
    times = _finishing_times(comparison)
    ratios = performance_ratios(times.to_numpy())
    end = 1.5 * ratios[np.isfinite(ratios)].max(initial=2)
    for label, column in zip(times.columns, ratios.T, strict=True):
        factors, counts = _ascending(column)
        shares = np.array([0, *counts, counts.max(initial=0)]) / len(times)
        marks = slice(1, None, _mark_every(len(factors)))
        axes.step([1, *factors, end], shares, where="post", markevery=marks, **looks[label])
    axes.set(xscale="log", xlabel="within this factor of the fastest method")
    axes.set(ylim=(-0.02, 1.02), ylabel="runs solved")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _plain_log_ticks(axes.xaxis)


def _cactus(axes: Axes, comparison: Comparison, looks: Looks) -> None:
    times = _finishing_times(comparison)
    for label in times.columns:
        seconds, counts = _ascending(times[label].to_numpy())
        axes.plot(counts, seconds, markevery=_mark_every(len(counts)), **looks[label])
    seconds, counts = _ascending(times.min(axis=1).to_numpy())
    axes.plot(counts, seconds, zorder=1.8, **VIRTUAL_BEST)
    axes.set(xlim=(0, 1.04 * len(times)), xlabel=f"runs solved, of {len(times):,}")
    axes.set(yscale="log", ylabel="seconds allowed for each")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    _plain_log_ticks(axes.yaxis)


def _scaling(axes: Axes, comparison: Comparison, looks: Looks) -> None:
    runs = comparison.ranked_runs
    cells = (runs["rows"] * runs["cols"]).clip(lower=1)
    if cells.nunique() > MAX_SIZES:
        cells = cells.groupby(pd.cut(np.log(cells), MAX_SIZES, labels=False)).transform("median")
    by_method = runs.assign(cells=cells).sort_values("cells").groupby("label")
    for label in comparison.ranked:
        own = by_method.get_group(label)
        means = shifted_means(own, ["cells"], "charged", comparison.shift)
        quartiles = own.groupby("cells")["charged"].quantile([0.25, 0.75]).unstack()
        colour = looks[label]["color"]
        axes.plot(means.index, means, **looks[label])
        axes.vlines(means.index, quartiles[0.25], quartiles[0.75], colour, lw=5, alpha=0.3)
    axes.set(xscale="log", xlabel="cells", yscale="log", ylabel="seconds: mean and quartiles")
    _plain_log_ticks(axes.xaxis, least=1)
    _plain_log_ticks(axes.yaxis)


def _gaps(axes: Axes, comparison: Comparison, _: Looks) -> None:
    gaps = {name: percents for name, percents in lp_gaps(comparison).items() if len(percents)}
    for row, percents in enumerate(gaps.values()):
        dots, _counts = _ascending(percents.to_numpy())
        heights = row + np.random.default_rng(0).uniform(-0.28, 0.28, len(dots))
        axes.plot(dots, heights, "o", color=BLUE, alpha=0.6, ms=4)
        axes.vlines(percents.mean(), row - 0.38, row + 0.38, "black")
    axes.set_yticks(range(len(gaps)), [textwrap.fill(name, 14) for name in gaps])
    axes.set_ylim(len(gaps) - 0.4, -0.6)

    # Linear up to 1% and logarithmic above, so that 0%, 3% and 7% all show beside 150%.
    end = 1.3 * max(10, *(percents.max() for percents in gaps.values()))
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    ticks = [step * 10**power for power in range(16) for step in _steps(end)]
    axes.set_xticks([0, *(tick for tick in ticks if tick <= end)])
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_locator(NullLocator())
    start = 1.3 * min(-0.25, *(percents.min() for percents in gaps.values()))  # a wrong model's
    axes.set(xlim=(start, end), xlabel="LP gap in % of the optimum")


def _steps(span: float) -> tuple[int, ...]:
    """The leading digits of the ticks on a logarithmic axis that spans this factor."""
    if span < 60:
        return (1, 2, 5)
    return (1, 3) if span < 1000 else (1,)


def _plain_log_ticks(axis: Axis, least: float = 0) -> None:
    """Ticks such as 0.02 and 5,000 in place of powers of ten, and none below `least`."""
    low, high = axis.get_view_interval()
    if high < 5 * low:  # of 1, 2, 5, 10, ... only one might fall in so short a span
        candidates = MaxNLocator(4, integer=least >= 1).tick_values(low, high)
    else:
        candidates = LogLocator(subs=_steps(high / low), numticks=12).tick_values(low, high)
    ticks = [tick for tick in candidates if max(low, least) <= tick <= high]
    axis.set_ticks(ticks, [f"{tick:,.7f}".rstrip("0").removesuffix(".") for tick in ticks])
    axis.set_minor_locator(NullLocator())


PLOTS: dict[str, Callable[[Axes, Comparison, Looks], None]] = {
    "profile": _profile,
    "cactus": _cactus,
    "scaling": _scaling,
    "gaps": _gaps,
}


def why_empty(name: str, comparison: Comparison) -> str | None:
    """What a panel lacks, if it has nothing to show."""
    if name == "gaps":
        has_gap = comparison.runs["lp_gap"].notna().any()
        return None if has_gap else "no LP bound with a proved optimum"
    return None if comparison.best else "no ranked method solved a board"


@style
def plot(name: str, comparisons: list[Comparison], looks: Looks) -> dict[str, bytes]:
    """The figure as SVG and as PDF, by their suffixes."""
    across = min(2, len(comparisons))
    down = (len(comparisons) + 1) // 2
    width, height = PANEL
    gap = 1.3 if name == "gaps" else 1.0  # inches between panels, for labels and titles
    page = Figure((across * (width + gap) - gap, down * (height + gap) - gap))
    # Fixed places: a layout engine would draw everything several times over.
    grid = page.add_gridspec(
        down, across, left=0, right=1, bottom=0, top=1, wspace=gap / width, hspace=gap / height
    )
    for number, comparison in enumerate(comparisons):
        axes = page.add_subplot(grid[divmod(number, across)])
        axes.set_title(textwrap.fill(comparison.rules, 44), size=10, y=1)
        if lack := why_empty(name, comparison):
            axes.set(xticks=[], yticks=[])
            axes.text(0.5, 0.5, lack, ha="center", transform=axes.transAxes)
        else:
            axes.grid(color="#e5e5e5")
            axes.set_axisbelow(True)
            PLOTS[name](axes, comparison, looks)
    if name != "gaps":
        _add_legend(page, across)
    return {suffix: render(page, suffix) for suffix in (".svg", ".pdf")}


def _add_legend(page: Figure, panels_across: int) -> None:
    """Below the panels. A long name is wrapped, since a cut could make two alike."""
    lines = {str(line.get_label()): line for axes in page.axes for line in axes.lines}
    if not lines:
        return
    columns_per_panel = 2 if max(map(len, lines)) <= 20 else 1
    page.legend(
        lines.values(),
        [textwrap.fill(label, 42) for label in lines],
        loc="upper center",
        bbox_to_anchor=(0.47, -0.5 / page.get_figheight()),
        ncols=panels_across * columns_per_panel,
        frameon=False,
        fontsize=9,
        handlelength=3,
        columnspacing=1,
    )
