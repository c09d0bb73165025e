"""The figures of a report. Each has a panel for each set of rules, or several for many methods."""

from collections.abc import Callable, Mapping
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from placebots.plot import BLUE, GREEN, ORANGE, PINK, RED, SKY, render, style
from placebots.study.comparison import Comparison, Floats, performance_ratios, shifted_means
from placebots.study.layout import wrap

Look = Mapping[str, Any]  # a line's colour, marker and dashes
Looks = dict[str, Look]  # of the methods that a panel draws in colour

SUFFIXES = (".svg", ".pdf")
WIDTH, HEIGHT = 3.4, 2.5  # inches of one panel's axes, to suit a journal's column and a phone
MAX_POINTS = 400  # of one line or one cloud; more cannot be told apart
MAX_SIZES = 16  # above this, similar sizes are taken together
FORMULATION_LINE = 0.36  # inches
# Of the share of a gap that is closed. Only a wrong model closes more than all of it.
CLOSED_TICKS = {-100: "≤ −100", -50: "−50", 0: "0", 50: "50", 100: "100", 150: "≥ 150"}
COLOURS = (BLUE, RED, GREEN, "#333333", ORANGE, PINK)  # as many as one panel has in colour
# The three lengths share no factor, so no two of the first 210 methods look alike.
MARKERS, DASHES = "osD^vX*", ("-", "--", "-.", ":", (0, (6, 2, 1, 2, 1, 2)))
BACKGROUND: Look = {"color": "#c8c8c8", "lw": 0.7, "zorder": 1.7, "label": "other methods"}
VIRTUAL_BEST: Look = {"color": SKY, "lw": 5, "alpha": 0.35, "zorder": 1.8, "label": "virtual best"}
PROVED_BOARD: Look = {"marker": "o", "color": BLUE, "alpha": 0.6, "label": "to the optimum"}
OPEN_BOARD: Look = {"marker": "D", "color": RED, "mfc": "none", "label": "to the best known"}


class Drawn(NamedTuple):
    """What the page shows of a figure under one set of rules."""

    rules: str
    why_not: str | None
    stem: str  # of its files
    panels: list[bytes]  # an SVG for each, so that they stack on a phone


@style
def figure(
    name: str, compared: list[Comparison], groups: list[Looks]
) -> tuple[dict[str, bytes], list[Drawn]]:
    """One figure's files, and what the page shows of it. An empty figure has no file."""
    rows = max(4, *(len(comparison.lp_gaps) for comparison in compared))
    page = Figure((WIDTH, FORMULATION_LINE * rows if name in STRIP_PLOTS else HEIGHT))
    panels: dict[Comparison, list[Axes]] = {}
    for each in compared:
        own = [looks for looks in groups if not looks.keys().isdisjoint(each.ranked)]
        own = [] if _why_empty(name, each) else [{}] if name in STRIP_PLOTS else own
        panels[each] = [_panel(page, name, each, looks) for looks in own]
    _share_axes(page.axes, "x" if name in STRIP_PLOTS else "xy")

    files: dict[str, bytes] = {}
    drawn = []
    for number, (comparison, shown) in enumerate(panels.items(), 1):
        stem = f"figures/{name}-{number}" if len(compared) > 1 else f"figures/{name}"
        files |= {stem + suffix: _rendered(page, shown, suffix) for suffix in SUFFIXES if shown}
        svgs = [
            files[f"{stem}.svg"] if [a] == shown else _rendered(page, [a], ".svg") for a in shown
        ]
        drawn.append(Drawn(comparison.rules, _why_empty(name, comparison), stem, svgs))
    if page.axes and len(compared) > 1:
        files |= {f"figures/{name}{each}": _rendered(page, page.axes, each) for each in SUFFIXES}
    return files, drawn


def groups_of(runs: pd.DataFrame) -> list[Looks]:
    """The methods, in groups that can be told apart. Those of one formulation stay together."""
    groups: list[list[str]] = [[]]
    for labels in runs.groupby("formulation", sort=False)["label"].unique():
        for start in range(0, len(labels), len(COLOURS)):
            alike = list(labels[start : start + len(COLOURS)])
            if len(groups[-1]) + len(alike) > len(COLOURS):
                groups.append([])
            groups[-1] += alike
    looks = (
        {"color": colour, "marker": mark, "ls": dash, "ms": 4, "lw": 1.4}
        for colour, mark, dash in zip(cycle(COLOURS), cycle(MARKERS), cycle(DASHES))
    )
    return [{label: next(looks) | {"label": label} for label in group} for group in groups]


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


def _profile(axes: Axes, comparison: Comparison, looks: Looks) -> None:
    times = _finishing_times(comparison)
    ratios = performance_ratios(times.to_numpy())
    end = 1.5 * ratios[np.isfinite(ratios)].max(initial=2)
    for label, column in zip(times.columns, ratios.T, strict=True):
        factors, counts = _ascending(column)
        shares = np.array([0, *counts, counts.max(initial=0)]) / len(times)
        marks = slice(1, None, 1 + len(factors) // 7)
        axes.step(
            [1, *factors, 1e12],
            shares,
            where="post",
            markevery=marks,
            **looks.get(label, BACKGROUND),
        )
    axes.set(
        xscale="log", xlim=(end**-0.03, end), xlabel="within this factor of the fastest method"
    )
    axes.set(ylim=(-0.02, 1.02), ylabel="runs solved")
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _cactus(axes: Axes, comparison: Comparison, looks: Looks) -> None:
    times = _finishing_times(comparison)
    for label in times.columns:
        seconds, counts = _ascending(times[label].to_numpy())
        axes.plot(counts, seconds, markevery=1 + len(counts) // 7, **looks.get(label, BACKGROUND))
    seconds, counts = _ascending(times.min(axis=1).to_numpy())
    axes.plot(counts, seconds, **VIRTUAL_BEST)
    axes.set(xlim=(0, 1.04 * len(times)), xlabel=f"runs solved, of {len(times):,}")
    axes.set(yscale="log", ylabel="seconds allowed for each")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))


def _scaling(axes: Axes, comparison: Comparison, looks: Looks) -> None:
    runs = comparison.ranked_runs
    cells = (runs["rows"] * runs["cols"]).clip(lower=1)
    if cells.nunique() > MAX_SIZES:
        cells = cells.groupby(pd.cut(np.log(cells), MAX_SIZES, labels=False)).transform("median")
    by_method = runs.assign(cells=cells).sort_values("cells").groupby("label")
    for label in comparison.ranked:
        own = by_method.get_group(label)
        means = shifted_means(own, ["cells"], "charged", comparison.shift)
        axes.plot(means.index, means, **looks.get(label, BACKGROUND))
        if look := looks.get(label):
            by_size = own.groupby("cells")
            low, high = (by_size["charged"].quantile(share) for share in (0.25, 0.75))
            axes.vlines(means.index, low, high, look["color"], lw=5, alpha=0.3)
            charged = means[~by_size["counts"].all()]
            hollow = {"ls": "", "ms": 5, "mfc": "white", "zorder": 3, "label": None}
            axes.plot(charged.index, charged, **{**look, **hollow})
    if not runs["counts"].all():
        axes.plot([], [], "o", color="black", mfc="white", ms=5, label="has a charged run")
    axes.set(xscale="log", xlabel="cells", yscale="log", ylabel="seconds: mean and quartiles")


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
    axes.set_yticks(range(len(known)), [_filled(name, 16) for name in known], size=9)
    axes.set_ylim(len(known) - 0.4, -0.6)
    return np.concatenate([own[column] for own in known.values()])


def _closed(axes: Axes, comparison: Comparison, looks: Looks) -> None:
    ends = min(CLOSED_TICKS), max(CLOSED_TICKS)
    percents = _strips(axes, comparison, "gap_closed", ends).clip(*ends)
    if percents.min() == ends[0] or percents.max() == ends[1]:
        axes.set_xticks(list(CLOSED_TICKS), CLOSED_TICKS.values())
    axes.set_xlim(percents.min(initial=0) - 6, percents.max(initial=100) + 6)
    axes.set_xlabel(_filled(f"% closed of the LP gap of {comparison.gap_baseline}", 44))


def _gaps(axes: Axes, comparison: Comparison, looks: Looks) -> None:
    percents = _strips(axes, comparison, "lp_gap_best")
    # Linear up to 1% and logarithmic above, so that 0%, 3% and 7% all show beside 150%.
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    ends = 1.3 * min(-0.25, percents.min()), 1.3 * max(10, percents.max())
    axes.set(xlim=ends, xlabel="LP gap in %")


def _plain_log_ticks(axis: Axis) -> None:
    """On a logarithmic axis, ticks such as 0.02 and 5,000 in place of powers of ten."""
    if axis.get_scale() == "linear":
        return
    low, high = axis.get_view_interval()
    span = high / low if low > 0 else high * max(1, -low)
    steps = (1, 2, 5) if span < 60 else (1, 3) if span < 1000 else (1,)
    rounded = [step * 10.0**power for power in range(-7 if low > 0 else 0, 16) for step in steps]
    candidates = [0, *rounded, *(-each for each in rounded if each > 1)]
    if span < 5:  # of 1, 2, 5, 10, ... only one might fall in so short a span
        candidates = list(MaxNLocator(4, steps=[1, 2, 5]).tick_values(low, high))
    ticks = [tick for tick in candidates if low <= tick <= high]
    axis.set_ticks(ticks, [f"{tick:,.7f}".rstrip("0").removesuffix(".") for tick in ticks])
    axis.set_minor_locator(NullLocator())


PLOTS: dict[str, Callable[[Axes, Comparison, Looks], None]] = {
    "profile": _profile,
    "cactus": _cactus,
    "scaling": _scaling,
    "gaps": _gaps,
    "closed": _closed,
}
STRIP_PLOTS = ("gaps", "closed")  # a row for each formulation; others have a line for each method


def _why_empty(name: str, comparison: Comparison) -> str | None:
    """The reason why a figure has nothing to show under these rules, if so."""
    if name not in STRIP_PLOTS:
        return None if comparison.best else "no ranked method solved a board"
    if not any(map(len, gaps := comparison.lp_gaps.values())):
        return "no board has a legal placement and each formulation's LP bound"
    if name == "closed" and not any(own["gap_closed"].count() for own in gaps):
        return f"{comparison.gap_baseline} has no gap to close"
    if name == "closed" and len(gaps) < 2:
        return f"no formulation has a bound to set against that of {comparison.gap_baseline}"
    return None


def _filled(text: str, width: int) -> str:
    return "\n".join(wrap(text, width))


def _panel(page: Figure, name: str, comparison: Comparison, looks: Looks) -> Axes:
    """Methods that have no look are grey. Names wrap, and are never cut."""
    axes = page.add_axes((0, 0, 1, 1))
    axes.set_title(_filled(comparison.rules, 44), size=10, y=1)
    axes.grid(color="#e5e5e5")
    axes.set_axisbelow(True)
    PLOTS[name](axes, comparison, looks)
    drawn = {str(line.get_label()): line for line in axes.lines}
    labels = [each for each in looks | drawn if each in drawn and not each.startswith("_child")]
    axes.legend(
        [drawn[label] for label in labels],
        [_filled(label, 42) for label in labels],
        loc="upper center",
        bbox_to_anchor=(0.45, -0.55 / page.get_figheight()),
        ncols=2 if max(map(len, labels)) <= 20 else 1,
        frameon=False,
        fontsize=9,
        handlelength=3,
        columnspacing=1,
    )
    return axes


def _share_axes(panels: list[Axes], names: str) -> None:
    for name in names:
        ends = [end for axes in panels for end in getattr(axes, f"get_{name}lim")()]
        for axes in panels:
            axes.set(**{f"{name}lim": (min(ends), max(ends))})
            _plain_log_ticks(getattr(axes, f"{name}axis"))


def _rendered(page: Figure, panels: list[Axes], suffix: str) -> bytes:
    """These panels, two across. The page is the size of one, and the file is cut to them all."""
    for axes in page.axes:
        axes.set_visible(axes in panels)
    sizes = [box.size for axes in panels if len(panels) > 1 and (box := axes.get_tightbbox())]
    across, down = 1.08 * np.max([(0, 0), *sizes], axis=0) / page.bbox.size
    for place, axes in enumerate(panels):
        axes.set_position((place % 2 * across, -(place // 2) * down, 1, 1))
    return render(page, suffix)
