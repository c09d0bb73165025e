import csv
import json
import re
import shutil
from pathlib import Path

import pytest

import placebots
from placebots.study.latex import latex
from support import DATA, cli, objects, write

NAME = "=<script>$\\input{x}_&%.py"


@pytest.fixture
def stored():
    """The runs of a study as schema 1 stores them."""
    shutil.copytree(DATA / "schema-1" / "study", "out")
    return objects(Path("out/runs.jsonl").read_text())


def rewrite(runs):
    write("out/runs.jsonl", "".join(json.dumps(run) + "\n" for run in runs))


def test_a_stored_study_opens_whole(stored):
    runs = placebots.load_runs("out")
    assert runs["key"].tolist() == [run["key"] for run in stored]
    assert set(stored[0]) <= set(runs.columns)
    ran = cli("report", "out")
    assert (ran.exit_code, "Warning" in ran.stdout) == (0, False)
    page = Path("out/report.html").read_text()
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"] * 4
    assert "placebots bench study.toml --out study" in page
    for name in ("profile", "cactus", "scaling", "gaps"):
        assert Path(f"out/figures/{name}.pdf").read_bytes().startswith(b"%PDF")


def test_users_names_stay_text_and_warnings_show(stored):
    for run in stored:
        run["family"] = NAME
        run["method"] = run["method"].replace("pairwise", NAME)
    stored[0]["machine"]["host"] = "another"
    rewrite(stored[:-1])
    summary = placebots.report("out")
    assert "2 different machines" in summary
    assert f"only {len(stored) - 1} of {len(stored)} runs" in summary
    page = Path("out/report.html").read_text()
    assert "<script" not in page
    assert "=&lt;script&gt;" in page
    for name in ("runs", "families"):
        rows = csv.DictReader(Path(f"out/tables/{name}.csv").read_text().splitlines())
        assert {row["family"] for row in rows} == {f"'{NAME}"}
    assert "\\input" not in Path("out/tables/summary.tex").read_text()


def test_a_study_with_one_failed_run_has_a_report(stored):
    rewrite([stored[0] | {"status": "error", "value": None, "reason": "it broke"}])
    ran = cli("report", "out")
    assert ran.exit_code == 3
    assert "it broke" in ran.stdout


def test_latex():
    assert latex([["a_b", "n"], ["[50%] & ~", "1.5"]]).splitlines() == [
        r"\begin{tabular}{lr}",
        r"\hline",
        r"a\_b & n \\",
        r"\hline",
        r"{[}50\%{]} \& \textasciitilde{} & 1.5 \\",
        r"\hline",
        r"\end{tabular}",
    ]
