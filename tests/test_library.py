"""The table in instances/manifest.toml, against the files and against fresh proofs."""

import runpy
import shlex
from fractions import Fraction
from types import SimpleNamespace

import pytest

import placebots
from placebots.study.spec import read_study
from placebots.study.tasks import plan
from support import ROOT, cli

LIBRARY = ROOT / "instances"
script = SimpleNamespace(**runpy.run_path(str(LIBRARY / "prove.py")))
TABLE = script.entries()


def names_where(is_wanted):
    return [name for name, entry in TABLE.items() if is_wanted(entry)]


def is_benchmark(entry):
    return entry["file"].startswith("library/")


def test_the_table_names_every_file_and_the_library_is_small():
    named = {entry.get(key) for entry in TABLE.values() for key in ("file", "best")} - {None}
    named |= {entry["rules"] for entry in TABLE.values() if isinstance(entry.get("rules"), str)}
    named |= {mask.name for mask in LIBRARY.glob("floor-plan-*")}
    files = [file for file in LIBRARY.rglob("*.*") if file.suffix not in (".toml", ".py", ".pyc")]
    assert named == {file.relative_to(LIBRARY).as_posix() for file in files}
    assert sum(file.stat().st_size for file in LIBRARY.rglob("*")) < 10**6


def test_no_name_hides_another():
    assert len(TABLE) == (LIBRARY / "manifest.toml").read_text().count("[[instance]]")


def test_each_command_still_makes_its_file():
    for name in names_where(lambda entry: entry["origin"].startswith("placebots generate")):
        made = cli(*shlex.split(TABLE[name]["origin"])[1:]).stdout
        assert made == (LIBRARY / TABLE[name]["file"]).read_text(), name


@pytest.mark.parametrize("name", names_where(lambda entry: not is_benchmark(entry)))
def test_independent_methods_agree_on_the_small_maps(name):
    entry = TABLE[name]
    boards = script.boards_of(entry)
    rules = script.rules_of(entry)
    agreements = [placebots.verify(board, rules=rules) for board in boards]
    assert [(a.agree, a.value) for a in agreements] == [(True, n) for n in entry["optimum"]]
    if "lp_bound" in entry:
        (result,) = placebots.compare(boards[0], "blocks:cbc", rules=rules)
        assert result.lp_bound == pytest.approx(float(Fraction(entry["lp_bound"])))


def test_the_easy_benchmarks_are_proved_again(capsys):
    easy = names_where(lambda entry: is_benchmark(entry) and script.level_of(entry) == "easy")
    assert script.main(easy) == 0
    assert capsys.readouterr().out.count("confirmed") == len(easy)


@pytest.mark.parametrize("name", names_where(lambda entry: "bounds" in entry))
def test_an_open_board_has_a_placement_at_its_bound(name):
    entry = TABLE[name]
    (board,) = script.boards_of(entry)
    rules = script.rules_of(entry)
    drawing = (LIBRARY / entry["best"]).read_text()
    low, high = entry["bounds"]
    assert low < high
    result = placebots.check(board, drawing, rules=rules, time_limit=0.3)
    assert result.value == (high if rules.goal in ("guard", "dominate") else low)


def test_every_study_can_be_planned_and_the_findings_count_their_runs():
    runs = {
        path.stem: len(plan(read_study(path), {})[0]) for path in LIBRARY.glob("studies/*.toml")
    }
    assert f"That makes {runs['findings']} runs" in (ROOT / "docs/findings.md").read_text()


GUARDS = {"file": "gaps/guard.txt", "rules": {"goal": "guard"}}  # 2×2: either diagonal is best
NO_GUARDS = GUARDS | {"rules": {"goal": "guard", "budget": 1}}


@pytest.mark.parametrize(
    ("entry", "code", "finding"),
    [
        (GUARDS | {"optimum": [2]}, 0, "confirmed"),
        (GUARDS | {"optimum": [1]}, 1, "CONTRADICTS"),
        (GUARDS | {"optimum": [3]}, 1, "CONTRADICTS"),
        (GUARDS | {"optimum": ["infeasible"]}, 1, "CONTRADICTS"),
        (GUARDS | {"optimum": [2], "unique": True}, 3, "NOT PROVED"),  # it is no puzzle
        (GUARDS | {"bounds": [1, 3]}, 0, "improves"),
        (GUARDS | {"bounds": [3, 4]}, 1, "CONTRADICTS"),
        (NO_GUARDS | {"optimum": ["infeasible"]}, 0, "confirmed"),
        (NO_GUARDS | {"optimum": [1]}, 1, "CONTRADICTS"),
    ],
)
def test_a_false_entry_fails(entry, code, finding, monkeypatch, capsys):
    monkeypatch.setitem(script.main.__globals__, "entries", lambda: {"one": entry})
    assert script.main([]) == code
    assert finding in capsys.readouterr().out


def test_a_puzzle_with_two_solutions_is_not_unique(tmp_path):
    (tmp_path / "two.txt").write_text("--xx\n--x0\n")
    entry = GUARDS | {"file": tmp_path / "two.txt", "format": "akari", "optimum": [2]}
    assert script.prove("two", entry, None, 10) == ["confirmed"]
    assert script.prove("two", entry | {"unique": True}, None, 10) == ["CONTRADICTS THE TABLE"]


@pytest.mark.parametrize(
    ("goal", "value", "bound", "stated", "finding"),
    [
        ("most", 4, 6, (5, 5), "NOT PROVED"),
        ("most", 4, 6, (4, 5), "still open"),
        ("most", 5, 7, (4, 6), "improves the table"),
        ("most", 6, None, (4, 5), "CONTRADICTS THE TABLE"),
        ("guard", 7, 3, (4, 6), "still open"),
        ("guard", 9, 7, (4, 6), "CONTRADICTS THE TABLE"),
    ],
)
def test_an_unfinished_search_is_held_against_the_table(goal, value, bound, stated, finding):
    result = placebots.Result(
        board=placebots.Board.parse("o"),
        rules=placebots.Rules(goal=goal),
        method="any",
        status="feasible",
        claimed="feasible",
        value=value,
        bound=bound,
    )
    assert script.judge(result, stated) == finding
