"""The figures of a report: one panel for each set of rules."""

from collections.abc import Callable, Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from placebots.draw import BLUE, GREEN, ORANGE, PINK, RED, SKY, render, style
from placebots.reduction.network import Array
from placebots.study.analysis import lp_gaps
from placebots.study.statistics import performance_ratios, shifted_mean

Looks = Mapping[str, Mapping[str, Any]]
BEST = "virtual best"


def _times(runs: pd.DataFrame) -> pd.DataFrame:
    """A row per board and seed, a column per method, and infinity where nothing was proved."""
    paired = runs[runs["paired"]]
    times = paired.assign(time=paired["charged"].where(paired["outcome"] == "proved", np.inf))
    return times.pivot(index=["instance", "seed"], columns="label", values="time")


def _steps(axes: Axes, values: Array, end: float, unit: float, look: Mapping[str, Any]) -> None:
    """How many of the values are at most x."""
    done = np.sort(values[np.isfinite(values)])
    heights = np.append(np.arange(len(done) + 1), len(done)) * unit
    marks = slice(1, None, max(1, len(done) // 6))
    axes.step([1, *done, end], heights, where="post", markevery=marks, **look)


def _profile(axes: Axes, runs: pd.DataFrame, looks: Looks, _: float) -> None:
    if not (times := _times(runs)).empty:
        ratios = performance_ratios(times.to_numpy())
        end = 1.5 * ratios[np.isfinite(ratios)].max(initial=2)
        for label, column in zip(times.columns, ratios.T, strict=True):
            _steps(axes, column, end, 1 / len(times), looks[label])
    axes.set(xscale="log", ylim=(-0.02, 1.02), xlabel="within this factor of the fastest method")
    axes.set_ylabel("runs proved")
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _cactus(axes: Axes, runs: pd.DataFrame, looks: Looks, _: float) -> None:
    times = _times(runs)
    times[BEST] = times.min(axis=1)
    for label in times.columns:
        done = np.sort(times[label][np.isfinite(times[label])])
        every = max(1, len(done) // 6)
        axes.plot(np.arange(1, len(done) + 1), done, markevery=every, **looks[label])
    axes.set(
        yscale="log", xlabel=f"runs proved, of {len(times)}", ylabel="seconds allowed for each"
    )


def _scaling(axes: Axes, runs: pd.DataFrame, looks: Looks, shift: float) -> None:
    for label, own in runs[runs["paired"]].groupby("label"):
        means = own.groupby(own["rows"] * own["cols"])["charged"].agg(shifted_mean, shift)
        axes.plot(means.index, means, **looks[label])
    axes.set(xscale="log", yscale="log", xlabel="cells", ylabel="seconds, shifted geometric mean")


def _gaps(axes: Axes, runs: pd.DataFrame, *_: object) -> None:
    gaps = lp_gaps(runs)
    for at, each in enumerate(gaps.values()):
        spread = at + np.linspace(-0.2, 0.2, len(each) + 2)[1:-1]
        axes.plot(spread, each, "o", color=BLUE, alpha=0.6, ms=4)
        axes.hlines(each.mean(), at - 0.3, at + 0.3, "black")
    axes.set_xticks(range(len(gaps)), list(gaps))
    axes.set(xlim=(-0.6, len(gaps) - 0.4), ylabel="LP gap in % of the optimum; the bar is the mean")
    if not gaps:
        axes.text(0.5, 0.5, "no formulation", ha="center", transform=axes.transAxes)


PLOTS: dict[str, Callable[[Axes, pd.DataFrame, Looks, float], None]] = {
    "profile": _profile,
    "cactus": _cactus,
    "scaling": _scaling,
    "gaps": _gaps,
}


@style
def plot(name: str, runs: pd.DataFrame, shift: float) -> dict[str, bytes]:
    """The figure as SVG and PDF."""
    # The three cycles' lengths share no factor, so many methods stay apart, in grey too.
    cycles = map(
        cycle, ([BLUE, RED, GREEN, ORANGE, PINK, SKY, "#555555"], "osD^v", ["-", "--", "-.", ":"])
    )
    looks: dict[str, dict[str, Any]] = {
        label: {"color": colour, "marker": marker, "ls": dashes, "ms": 4, "lw": 1.4}
        for label, colour, marker, dashes in zip(runs["label"].unique(), *cycles, strict=False)
    }
    if name == "cactus":
        looks[BEST] = {"color": "black", "lw": 5, "alpha": 0.25}
    groups = list(runs.groupby("rules", sort=False))
    across, down = min(2, len(groups)), (len(groups) + 1) // 2
    page = Figure((4.6 * across + 2, 3.8 * down), layout="constrained")
    for number, (rules, own) in enumerate(groups, 1):
        axes = page.add_subplot(down, across, number, title=rules)
        axes.grid(color="#e5e5e5")
        PLOTS[name](axes, own, looks, shift)
        for axis in (axes.xaxis, axes.yaxis):
            if axis.get_scale() == "log":
                low, high = axis.get_view_interval()
                axis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5)))
                axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
                axis.set_minor_formatter(NullFormatter())
    if name != "gaps":
        handles = [Line2D([], [], **look) for look in looks.values()]
        labels = [label if len(label) <= 32 else f"...{label[-29:]}" for label in looks]
        page.legend(handles, labels, loc="outside right center", frameon=False, handlelength=3)
    return {kind: render(page, kind) for kind in (".svg", ".pdf")}
