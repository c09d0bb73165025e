"""The study instances/studies/findings.toml, in one table: a section of run.py."""

import tempfile
import tomllib
from pathlib import Path

from tables import heading, row

import placebots
from placebots.study.comparison import comparisons, scored
from placebots.study.store import read_manifest

STUDY = Path(__file__).parents[2] / "instances" / "studies" / "findings.toml"


def findings():
    with tempfile.TemporaryDirectory() as folder:
        placebots.bench(STUDY, folder)
        assert placebots.check_study(folder)
        manifest = read_manifest(Path(folder))
        runs = scored(placebots.load_runs(folder), manifest)
    compared = comparisons(runs, manifest, placebots.defaults.SHIFT)
    heading("method", "queens: LP gap", "time", "guards: LP gap", "time")
    for method in tomllib.loads(manifest.study)["methods"]:
        row(f"`{method}`", *(entry for each in compared for entry in entries(each, method)))


def entries(comparison, method):
    own = comparison.runs[comparison.runs["label"] == method]
    if own.empty:
        return "-", "-"
    assert method not in comparison.unranked
    ratio, low, high = comparison.ratio(method, comparison.baseline)
    time = f"{ratio:.2g} ({low:.2g} to {high:.2g})" if method != comparison.baseline else "1"
    late = (~own["counts"]).sum()
    gap = f"{own['lp_gap_best'].mean():.1%}" if own["lp_gap_best"].count() else "-"
    return gap, f"{time}, {late} late" if late else time
