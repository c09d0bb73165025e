import csv
import hashlib
import io
import json
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

import placebots
from placebots import InputError
from placebots.io.answers import stored
from placebots.study import pages, plots
from placebots.study.layout import Table, latex
from placebots.study.pages import sketch
from placebots.study.plots import _plain_log_ticks, groups_of
from support import DATA, board, cli, write

NAME = "=<script>$\\input{x}_&%.py"


def rewrite(runs):
    write("out/runs.jsonl", "".join(json.dumps(run) + "\n" for run in runs))


def table(name):
    return list(csv.DictReader(Path(f"out/tables/{name}.csv").read_text().splitlines()))


def linked_from(page):
    """The files that a page links to. Each must exist, with the anchor if one is named."""
    found = set()
    for link in re.findall(r'(?:src|href)="(?!data:)([^"]*)"', page.read_text()):
        name, _, anchor = link.partition("#")
        target = (page.parent / name if name else page).resolve(strict=True)
        assert not anchor or f'id="{anchor}"' in target.read_text()
        found.add(target)
    return found


def test_a_stored_study_opens_whole_and_links_lead_to_everything(released):
    runs = placebots.load_runs("out")
    assert runs["key"].tolist() == [run["key"] for run in released]
    assert released[0].keys() <= set(runs)
    ran = cli("report", "out")
    assert (ran.exit_code, "Warning" in ran.stdout) == (0, False)
    for name in ("summary", "significance", "seeds", "families"):
        assert {row["method"] for row in table(name)} <= {run["method"] for run in released}
    for name in ("profile", "cactus", "scaling", "gaps"):
        assert Path(f"out/figures/{name}.pdf").read_bytes().startswith(b"%PDF")

    page = Path("out/report.html")
    boards = Path("out/report-pages/boards-1.html")
    assert "placebots bench study.toml --out again" in page.read_text()
    assert "2026-12-25 21:49:40 UTC" in page.read_text()
    assert boards.read_text().count("<svg") == 2
    assert {row["digest"] for row in table("boards")} == {run["board"] for run in released}
    assert linked_from(page) | linked_from(boards) == set(Path("out").resolve().glob("*/*")) | {
        page.resolve()
    }


def test_users_names_stay_text_and_warnings_show(store):
    named = {"family": NAME, "name": NAME}
    runs = [(NAME, "x", 1, named), ("b", "x", 1, named, {"machine": {"cores": 99}})]
    store(runs, planned=["not done"], title=NAME)
    summary = placebots.report("out")
    assert "2 different machines" in summary
    assert "only 2 of 3 runs" in summary
    for name in ("report.html", "report-pages/boards-1.html"):
        page = Path("out", name).read_text()
        assert "<script>" not in page
        assert "<h1>=&lt;script&gt;" in page
    for name in ("runs", "families"):
        assert {row["family"] for row in table(name)} == {f"'{NAME}"}
    assert "\\input" not in Path("out/tables/summary.tex").read_text()


def test_a_study_with_one_failed_run_has_a_report(released):
    rewrite([released[0] | {"status": "error", "value": None, "reason": "it broke"}])
    write("out/tables/seeds.csv", "of an earlier report")
    write("out/figures/profile.pdf", "of an earlier report")
    write("out/README.md", "mine")
    write("out/tables/mine.csv", "of the user")
    ran = cli("report", "out")
    assert ran.exit_code == 3
    assert "it broke" in ran.stdout
    assert "nothing was proved, so no method is best: 1 run failed." in ran.stdout
    assert list(Path("out").glob("figures/*")) == []
    assert "since no ranked method solved a board" in Path("out/report.html").read_text()
    assert Path("out/README.md").read_text() == "mine"
    assert Path("out/tables/failures.csv").read_text().startswith("rules,method,runs,first on,why")
    assert [Path(f"out/tables/{name}.csv").exists() for name in ("seeds", "mine")] == [False, True]


def test_the_command_overrides_the_study_and_exits_with_1_on_a_refuted_claim(store, undrawn):
    claimed = {"status": "feasible", "bound": 12}
    store([("a", "x", 1, claimed), ("b", "x", 4, claimed), ("c", "x", 1, claimed, {"value": 9})])
    ran = cli("report", "out", "--time", "solver", "--baseline", "b")
    assert ran.exit_code == 1
    assert 'time = "solver"' in ran.stdout
    assert [(row["against"], float(row["time ratio"])) for row in table("significance")] == [
        ("b", pytest.approx(0.25))
    ]
    (refuted,) = table("disagreements")
    assert refuted["why"] == "it claimed that 9 is optimal, but a with seed 0 found 10"
    assert "but a with seed 0 found 10" in Path("out/report-pages/boards-1.html").read_text()
    assert "placebots report . --time solver --baseline b\n" in Path("out/report.html").read_text()
    assert "unknown baseline 'd'" in cli("report", "out", "--baseline", "d").stderr
    assert "unknown time 'wall'" in cli("report", "out", "--time", "wall").stderr


def test_a_wrong_placement_is_drawn_with_its_fault_and_a_better_one(undrawn):
    shutil.copytree(DATA / "schema-1" / "study-with-faults", "out")
    placebots.report("out")
    page = Path("out/report-pages/boards-1.html").read_text()
    _, lazy, clash, astray = page.split("<strong>Wrong:")
    assert re.findall(r'class="fault" cx="(.)" cy="(.)"', clash) == [("0", "0"), ("1", "0")]
    own, better = re.findall(r'class="robots" d="(.*)"', lazy)
    assert (own, better.count("M"), "fault" in lazy) == ("M0 0h0", 2, False)
    assert "no placement that lies on the map" in astray
    regions = {"regions": [{"cells": [[0, 0]]}, {"cells": [[1, 2]]}]}
    assert pages._cells_named("region 2 holds 0 of the robots", regions) == [(1, 2)]
    assert r"lazy.py & $^\dagger$10.0" in Path("out/tables/summary.tex").read_text()
    assert "matching & 0." in Path("out/tables/summary.tex").read_text()
    assert "†" not in Path("out/tables/summary.csv").read_text()


@pytest.mark.parametrize("rows", ["o*#/Roo", "o1#/ooo", "o0*/Roo"])
def test_a_digest_is_that_of_the_last_lines_of_the_maps_file(rows):
    last_lines = stored(board(rows)).splitlines(keepends=True)[-2:]
    assert hashlib.sha256("".join(last_lines).encode()).hexdigest() == board(rows).sha256


def test_many_methods_are_drawn_in_groups_that_keep_a_formulation_together():
    sizes = {"a": 1, "b": 4, "c": 4, "d": 9}
    runs = [(name, f"{name}{n}") for name, size in sizes.items() for n in range(size)]
    groups = groups_of(pd.DataFrame(runs, columns=["formulation", "label"]))
    assert ["".join(label[0] for label in group) for group in groups] == [
        "abbbb", "cccc", "dddddd", "ddd",
    ]  # fmt: skip
    looks = [look for group in groups for look in group.values()]
    assert len({(look["color"], look["marker"]) for look in looks}) == len(runs)
    assert all(len({look["color"] for look in group.values()}) == len(group) for group in groups)


def test_the_pages_of_a_large_study_are_bounded_and_its_csv_is_whole(store, monkeypatch):
    monkeypatch.setattr(pages, "MAX_LISTED_RUNS", 49)
    store([(method, f"b{n}", 63.5) for n in range(100) for method in "ab"])
    placebots.report("out")
    assert "the first 25 of 100 rows" in Path("out/report.html").read_text()
    assert Path("out/report-pages/boards-2.html").resolve() in linked_from(Path("out/report.html"))
    assert len(list(Path("out/report-pages").iterdir())) == 2
    assert len(table("boards")) == 100


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"seconds": None}, "seconds: should be a valid dictionary, not None"),
        ({"seconds": {"build": 1}}, "seconds.solve: Field required"),
        ({"seconds": {"build": 0, "solve": -1}}, "seconds.solve: should be greater .* 0, not -1"),
        ({"value": "3"}, "value: should be a valid number, not '3'"),
        ({"rules": {"colour": "red"}}, "rules: this placebots does not know these rules"),
        ({"rules": {"piece": "pawn"}}, "rules: unknown piece 'pawn'"),
        ({"key": "../elsewhere"}, "key: String should match"),
    ],
)
def test_a_damaged_line_is_named(released, damage, message):
    released[2] |= damage
    rewrite(released)
    with pytest.raises(InputError, match=f"runs.jsonl, line 3: {message}"):
        placebots.load_runs("out")


def test_no_field_of_a_line_can_be_damaged_unnoticed(released):
    unused = {"source", "memory_limit"}
    for field in released[0].keys() - unused:
        rewrite([released[0] | {field: [[]]}])
        with pytest.raises(InputError, match="line 1"):
            placebots.load_runs("out")


def test_a_large_board_is_sketched_with_a_pixel_for_each_cell():
    drawn = sketch(board(["o#" + "o" * 48, "o" * 50]), [(1, 2)])
    image = Image.open(io.BytesIO(drawn["png"])).convert("RGB")
    assert image.size == (50, 2)
    colours = [bytes(image.getpixel(point)).hex() for point in [(0, 0), (1, 0), (2, 1)]]
    assert colours == ["ffffff", "7d7d7d", "d55e00"]  # open, wall, robot


def test_latex_has_booktabs_rules_and_aligned_decimals():
    columns = {"a_b": ["[50%] & ~", "c"], "time": [0.0012, 10], "value": [-2.25, None]}
    assert latex([Table(columns).formatted("rules")]).splitlines()[-7:] == [
        r"\toprule",
        r"a\_b & time & value \\",
        r"\midrule",
        r"{[}50\%{]} \& \textasciitilde{} & 0.0012 & $-$2.25 \\",
        r"c & 10.0000 & -- \\",
        r"\bottomrule",
        r"\end{tabular}}",
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no TeX is installed")
def test_every_table_compiles_and_fits_on_a_page(store, undrawn):
    methods = [NAME, "a_very_long_name_of_a_formulation.py:cbc", *(f"WM{n}:cbc" for n in range(8))]
    outcomes = [
        {"status": "invalid", "reason": "a reason that goes on " * 9},
        {"status": "error", "reason": "KeyError: '#é^'"},
        {"status": "feasible"},
        {"timed_out": True},
    ]
    runs = []
    for side in range(1, 7):
        model = {"rows": side, "variables": 10**side, "nodes": 10**side, "lp_bound": 11}
        model["family"] = f"random walls 0.{side} grass 0.25"
        for seed in (0, 1):
            runs += [(method, f"b{side}", side / 70, model, {"seed": seed}) for method in methods]
    runs[: len(outcomes)] = [(*run, change) for run, change in zip(runs, outcomes, strict=False)]
    store(runs)
    placebots.report("out")
    tables = sorted(Path("out/tables").glob("*.tex"))
    assert len(tables) == 15
    inputs = "".join(rf"\clearpage\noindent\input{{{path}}}" for path in tables)
    for packages in (r"\IfFileExists{booktabs.sty}{\usepackage{booktabs}}{}", ""):
        body = rf"\begin{{document}}{inputs}\end{{document}}"
        write("paper.tex", rf"\documentclass{{article}}{packages}{body}")
        ran = subprocess.run(
            ["pdflatex", "-halt-on-error", "paper"], capture_output=True, input=b""
        )
        assert ran.returncode == 0, ran.stdout
        assert b"Overfull" not in ran.stdout


@pytest.mark.parametrize("span", [1.2, 2.9, 3.4, 4.9, 5.1, 59, 61, 2000])
def test_a_logarithmic_axis_has_at_least_two_ticks(span):
    axes = Figure().add_subplot(xscale="log")
    for low in (105, 210, 540):
        axes.set_xlim(low, low * span)
        _plain_log_ticks(axes.xaxis)
        assert len(axes.get_xticks()) >= 2


def test_panels_share_their_axes_and_the_profile_starts_at_1(store, monkeypatch):
    queens = {"rules": {"piece": "queen"}}
    store([("a", "x", 1), ("b", "x", 1.2), ("a", "x", 0.01, queens), ("b", "x", 50, queens)])
    pages_drawn = {}
    monkeypatch.setattr(plots, "render", lambda page, _: pages_drawn.setdefault(page, b""))
    placebots.report("out")
    for page in pages_drawn:
        assert len({(axes.get_xlim(), axes.get_ylim()) for axes in page.axes}) == 1 < len(page.axes)
    assert next(iter(pages_drawn)).axes[0].get_xticks()[0] == 1


def test_runs_that_shared_a_machine_are_flagged_beside_the_headline(store, undrawn):
    store([("a", "x", 1, {"jobs": 1}), ("b", "x", 2, {"jobs": 1})])
    assert "disturbed" not in placebots.report("out")
    store([("a", "x", 1, {"jobs": 2}), ("b", "x", 2, {"jobs": 1})])
    assert re.search("was fastest.*\nUp to 2 runs .* disturbed each other", placebots.report("out"))
