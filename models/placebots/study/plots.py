"""The figures of a report. Each has a panel for each set of rules, or several for many methods."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter

from placebots.plot import BLUE, GREEN, ORANGE, PINK, RED, SKY, render, style
from placebots.study.comparison import Comparison, Floats, performance_ratios, shifted_means

Look = Mapping[str, Any]  # a line's colour, marker and dashes

SUFFIXES = (".svg", ".pdf")
PANEL = (3.4, 2.5)  # inches of one panel's axes, to suit a journal's column and a phone
MAX_POINTS = 400  # of one line or one cloud; more cannot be told apart
MAX_SIZES = 16  # above this, similar sizes are taken together
LEGEND_LINE = 0.2  # inches
FORMULATION_LINE = 0.36  # inches
# Of the share of a gap that is closed. Only a wrong model closes more than all of it.
CLOSED_TICKS = {-100: "≤ −100", -50: "−50", 0: "0", 50: "50", 100: "100", 150: "≥ 150"}
LOOKS = (
    (BLUE, "o", "-"),
    (RED, "s", "--"),
    (GREEN, "D", "-."),
    ("#333333", "^", ":"),
    (ORANGE, "v", "-"),
    (PINK, "X", "--"),
)
BACKGROUND: Look = {"color": "#c8c8c8", "lw": 0.7, "zorder": 1.7, "label": "other methods"}
VIRTUAL_BEST: Look = {"color": SKY, "lw": 5, "alpha": 0.35, "zorder": 1.8, "label": "virtual best"}
PROVED_BOARD: Look = {"marker": "o", "color": BLUE, "alpha": 0.6, "label": "to the optimum"}
OPEN_BOARD: Look = {"marker": "D", "color": RED, "mfc": "none", "label": "to the best known"}


@dataclass(frozen=True)
class Panel:
    """One set of rules, with the methods that are drawn in colour. The others are grey."""

    comparison: Comparison
    looks: Mapping[str, Look]

    def look(self, label: str) -> Look:
        return self.looks.get(label, BACKGROUND)


@dataclass(frozen=True)
class Drawn:
    """What the page shows of a figure under one set of rules."""

    rules: str
    stem: str = ""  # of its files
    panels: Sequence[bytes] = ()  # an SVG for each, so that they stack on a phone
    why_not: str | None = None


def figures(
    runs: pd.DataFrame, compared: list[Comparison]
) -> tuple[dict[str, bytes], dict[str, list[Drawn]]]:
    """The files of all figures, and what the page shows of each. An empty figure has no file."""
    groups = groups_of(runs)
    files: dict[str, bytes] = {}
    shown: dict[str, list[Drawn]] = {name: [] for name in PLOTS}
    for name, drawn in shown.items():
        all_panels = []
        for number, comparison in enumerate(compared, 1):
            if lack := _why_empty(name, comparison):
                drawn.append(Drawn(comparison.rules, why_not=lack))
                continue
            own = [looks for looks in groups if not looks.keys().isdisjoint(comparison.ranked)]
            panels = [Panel(comparison, looks) for looks in ([{}] if name in STRIP_PLOTS else own)]
            all_panels += panels
            stem = f"figures/{name}-{number}" if len(compared) > 1 else f"figures/{name}"
            files |= _plot(name, panels, stem)
            apart = [files[f"{stem}.svg"]]
            if len(panels) > 1:
                apart = [_plot(name, [panel], "", [".svg"])[".svg"] for panel in panels]
            drawn.append(Drawn(comparison.rules, stem, apart))
        if all_panels and len(compared) > 1:
            files |= _plot(name, all_panels, f"figures/{name}")
    return files, shown


def groups_of(runs: pd.DataFrame) -> list[dict[str, Look]]:
    """The methods, in groups that can be told apart. Those of one formulation stay together."""
    groups: list[list[str]] = [[]]
    for labels in runs.groupby("formulation", sort=False)["label"].unique():
        for start in range(0, len(labels), len(LOOKS)):
            alike = list(labels[start : start + len(LOOKS)])
            if len(groups[-1]) + len(alike) > len(LOOKS):
                groups.append([])
            groups[-1] += alike
    return [
        {
            label: {"color": colour, "marker": mark, "ls": dash, "ms": 4, "lw": 1.4, "label": label}
            for label, (colour, mark, dash) in zip(group, LOOKS, strict=False)
        }
        for group in groups
    ]


def _finishing_times(comparison: Comparison) -> pd.DataFrame:
    """A row per board and seed, a column per method, and infinity where a run does not count."""
    runs = comparison.ranked_runs
    runs = runs.assign(time=runs["charged"].where(runs["counts"], np.inf))
    times = runs.pivot(index=["instance", "seed"], columns="label", values="time")
    return times[comparison.ranked]


def _ascending(values: Floats) -> tuple[Floats, Floats]:
    """The finite values, sorted and subsampled, with their ranks."""
    finite = np.sort(values[np.isfinite(values)])
    kept = np.linspace(0, len(finite) - 1, min(len(finite), MAX_POINTS)).round().astype(int)
    return finite[kept], kept + 1.0


def _mark_every(points: int) -> int:
    return max(1, points // 6)


def _profile(axes: Axes, panel: Panel) -> None:
    times = _finishing_times(panel.comparison)
    ratios = performance_ratios(times.to_numpy())
    end = 1.5 * ratios[np.isfinite(ratios)].max(initial=2)
    for label, column in zip(times.columns, ratios.T, strict=True):
        factors, counts = _ascending(column)
        shares = np.array([0, *counts, counts.max(initial=0)]) / len(times)
        marks = slice(1, None, _mark_every(len(factors)))
        axes.step([1, *factors, end], shares, where="post", markevery=marks, **panel.look(label))
    axes.set(xscale="log", xlabel="within this factor of the fastest method")
    axes.set(ylim=(-0.02, 1.02), ylabel="runs solved")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _plain_log_ticks(axes.xaxis)


def _cactus(axes: Axes, panel: Panel) -> None:
    times = _finishing_times(panel.comparison)
    for label in times.columns:
        seconds, counts = _ascending(times[label].to_numpy())
        axes.plot(counts, seconds, markevery=_mark_every(len(counts)), **panel.look(label))
    seconds, counts = _ascending(times.min(axis=1).to_numpy())
    axes.plot(counts, seconds, **VIRTUAL_BEST)
    axes.set(xlim=(0, 1.04 * len(times)), xlabel=f"runs solved, of {len(times):,}")
    axes.set(yscale="log", ylabel="seconds allowed for each")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    _plain_log_ticks(axes.yaxis)


def _scaling(axes: Axes, panel: Panel) -> None:
    comparison = panel.comparison
    runs = comparison.ranked_runs
    cells = (runs["rows"] * runs["cols"]).clip(lower=1)
    if cells.nunique() > MAX_SIZES:
        cells = cells.groupby(pd.cut(np.log(cells), MAX_SIZES, labels=False)).transform("median")
    by_method = runs.assign(cells=cells).sort_values("cells").groupby("label")
    for label in comparison.ranked:
        own = by_method.get_group(label)
        means = shifted_means(own, ["cells"], "charged", comparison.shift)
        axes.plot(means.index, means, **panel.look(label))
        if look := panel.looks.get(label):
            by_size = own.groupby("cells")
            low, high = (by_size["charged"].quantile(share) for share in (0.25, 0.75))
            axes.vlines(means.index, low, high, look["color"], lw=5, alpha=0.3)
            charged = means[~by_size["counts"].all()]
            hollow = {"ls": "", "ms": 5, "mfc": "white", "zorder": 3, "label": None}
            axes.plot(charged.index, charged, **{**look, **hollow})
    if not runs["counts"].all():
        axes.plot([], [], "o", color="black", mfc="white", ms=5, label="has a charged run")
    axes.set(xscale="log", xlabel="cells", yscale="log", ylabel="seconds: mean and quartiles")
    _plain_log_ticks(axes.xaxis, least=1)
    _plain_log_ticks(axes.yaxis)


def _strips(
    axes: Axes, comparison: Comparison, column: str, ends: tuple[float, float] = (-np.inf, np.inf)
) -> Floats:
    """Draw a row of dots for each formulation and a bar at its mean. Returns all the values."""
    known = {name: own.dropna(subset=column) for name, own in comparison.lp_gaps.items()}
    known = {name: own for name, own in known.items() if len(own)}
    scatter = np.random.default_rng(0)
    for row, own in enumerate(known.values()):
        for is_open, boards in own.groupby(own["lp_gap"].isna()):
            dots, _ = _ascending(boards[column].clip(*ends).to_numpy())
            heights = row + scatter.uniform(-0.28, 0.28, len(dots))
            axes.plot(dots, heights, ls="", ms=4, **(OPEN_BOARD if is_open else PROVED_BOARD))
        axes.vlines(np.clip(own[column].mean(), *ends), row - 0.38, row + 0.38, "black")
    axes.set_yticks(range(len(known)), [textwrap.fill(name, 16) for name in known], size=9)
    axes.set_ylim(len(known) - 0.4, -0.6)
    return np.concatenate([own[column] for own in known.values()])


def _closed(axes: Axes, panel: Panel) -> None:
    comparison = panel.comparison
    ends = min(CLOSED_TICKS), max(CLOSED_TICKS)
    percents = _strips(axes, comparison, "gap_closed", ends).clip(*ends)
    if percents.min() == ends[0] or percents.max() == ends[1]:
        axes.set_xticks(list(CLOSED_TICKS), CLOSED_TICKS.values())
    axes.set_xlim(percents.min(initial=0) - 6, percents.max(initial=100) + 6)
    axes.set_xlabel(textwrap.fill(f"% closed of the LP gap of {comparison.gap_baseline}", 44))


def _gaps(axes: Axes, panel: Panel) -> None:
    percents = _strips(axes, panel.comparison, "lp_gap_best")
    # Linear up to 1% and logarithmic above, so that 0%, 3% and 7% all show beside 150%.
    end = 1.3 * max(10, percents.max())
    start = 1.3 * min(-0.25, percents.min())  # a wrong model's
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    steps = _steps(end * max(1, -start))
    ticks = [sign * step * 10**power for sign in (1, -1) for power in range(16) for step in steps]
    axes.set_xticks([0, *(tick for tick in ticks if start <= tick <= end and tick != -1)])
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlim=(start, end), xlabel="LP gap in %")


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


PLOTS: dict[str, Callable[[Axes, Panel], None]] = {
    "profile": _profile,
    "cactus": _cactus,
    "scaling": _scaling,
    "gaps": _gaps,
    "closed": _closed,
}
STRIP_PLOTS = ("gaps", "closed")  # a row for each formulation; others have a line for each method


def _why_empty(name: str, comparison: Comparison) -> str | None:
    """The reason why a figure has nothing to show under these rules, if so."""
    runs = comparison.runs
    if name not in STRIP_PLOTS:
        return None if comparison.best else "no ranked method solved a board"
    if runs["lp_gap_best"].isna().all():
        return "no board has both an LP bound and a legal placement"
    if name == "closed" and runs["gap_closed"].isna().all():
        return f"{comparison.gap_baseline} has no gap to close"
    if name == "closed" and runs.dropna(subset="gap_closed")["formulation"].nunique() < 2:
        return f"no formulation has a bound to set against that of {comparison.gap_baseline}"
    return None


@style
def _plot(
    name: str, panels: list[Panel], stem: str, suffixes: Sequence[str] = SUFFIXES
) -> dict[str, bytes]:
    """Two panels across. Their places are fixed: a layout engine would draw them many times."""
    width, height = PANEL
    if name in STRIP_PLOTS:
        rows = max(len(panel.comparison.lp_gaps) for panel in panels)
        height = FORMULATION_LINE * max(rows, 4)
    page = Figure((width, height))  # one panel; the file is cut to all that is drawn
    step_across = 1 + (1.5 if name in STRIP_PLOTS else 1.0) / width
    bottom = 0.0
    for first in range(0, len(panels), 2):
        legend_lines = 0
        for place, panel in enumerate(panels[first : first + 2]):
            axes = page.add_axes((place * step_across, bottom, 1, 1))
            axes.set_title(textwrap.fill(panel.comparison.rules, 44), size=10, y=1)
            axes.grid(color="#e5e5e5")
            axes.set_axisbelow(True)
            PLOTS[name](axes, panel)
            legend_lines = max(legend_lines, _add_legend(axes, panel, -0.55 / height))
        bottom -= 1 + (1.2 + LEGEND_LINE * legend_lines) / height
    return {stem + suffix: render(page, suffix) for suffix in suffixes}


def _add_legend(axes: Axes, panel: Panel, top: float) -> int:
    """Add it below the panel, and return its number of lines. Names wrap, and are never cut."""
    drawn = {str(line.get_label()): line for line in axes.lines}
    drawn = {label: line for label, line in drawn.items() if not label.startswith("_child")}
    labels = list(dict.fromkeys([*(label for label in panel.looks if label in drawn), *drawn]))
    columns = 2 if max(map(len, labels)) <= 20 else 1
    wrapped = [textwrap.fill(label, 42) for label in labels]
    axes.legend(
        [drawn[label] for label in labels],
        wrapped,
        loc="upper center",
        bbox_to_anchor=(0.45, top),
        ncols=columns,
        frameon=False,
        fontsize=9,
        handlelength=3,
        columnspacing=1,
    )
    return -(-sum(label.count("\n") + 1 for label in wrapped) // columns)
