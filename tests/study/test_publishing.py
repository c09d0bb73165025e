"""A study's folder can be published, repeated and checked as it is."""

import getpass
import json
import os
import platform
import re
import shlex
import shutil
from pathlib import Path

import pytest

import placebots
from placebots.study.publishing import anonymous
from support import DATA, cli, objects, write

PRIVATE = re.compile(rb"ada-lovelace|analytical-engine")
OUTCOME = ["method", "name", "rules", "status", "value", "weights_file"]


def files_that_match(pattern, paths):
    return [str(path) for path in paths if path.is_file() and pattern.search(path.read_bytes())]


def shown_commands(folder):
    shown = re.search("<pre>(placebots bench.*?)</pre>", (folder / "report.html").read_text(), re.S)
    return [shlex.split(line)[1:] for line in shown[1].splitlines()]


def test_a_study_names_nothing_private_and_repeats_from_a_copy(tmp_path, monkeypatch, undrawn):
    monkeypatch.setattr(platform, "node", lambda: "analytical-engine.example.org")
    monkeypatch.setattr(getpass, "getuser", lambda: "ada-lovelace")
    home = tmp_path / "ada-lovelace" / "my work"
    write(home / "maps/a/one.txt", "oo\no*")
    write(home / "project/near.txt", "o#\n#o")
    write(home / "w.txt", "1 2\n3 4")
    write(home / "code/mine.py", "from parts.all import place")
    write(home / "code/parts/all.py", "def place(problem): return problem.cells[:1]")
    write(home / "project/study/mine.py", f"def place(problem): open('{home}/gone.csv')")
    fails = "raise OSError('no licence for ' + 'ada-' + 'lovelace on analytical' + '-engine')"
    write(home / "project/study/solver.py", f"def place(problem): {fails}")
    keys = "negate: 0\nfree_thresh: 0.2\nresolution: 1\norigin: [0, 0, 0]"
    write(home / "project/study/scan.yaml", f"image: {home}/scan.pgm\n{keys}")
    write(home / "scan.pgm", "P2 2 2 255 254 254 0 254\n")
    study = f"""# kept in {home.parent}/notes.txt
methods = ["maxflow", "{home}/code/mine.py", "mine.py", "solver.py"]
files = ["{home}/maps/*/*.txt", "../near.txt", "scan.yaml"]
rules = {{weights = "{home}/w.txt"}}
baseline = "{home}/code/mine.py"
"""
    out = home / "out"
    cli("bench", write(home / "project/study/s.toml", study), "--out", out)
    first = placebots.load_runs(out)
    assert len(first) == 12
    assert "no licence for ... on ..." in first["reason"].iloc[-1]
    leak = re.compile(PRIVATE.pattern + b"|" + re.escape(os.fsencode(tmp_path)))
    assert files_that_match(leak, out.rglob("*")) == []

    shutil.copytree(out, "copy")
    shutil.rmtree(home)
    monkeypatch.chdir("copy")
    assert [cli(*words).exit_code for words in shown_commands(Path())] == [1, 1, 0]
    again = placebots.load_runs("again")
    assert again[OUTCOME].equals(first[OUTCOME])
    assert json.loads(Path("study.json").read_text())["baseline"] == again["method"][1]


def test_the_copies_follow_the_study_and_one_that_is_run_is_left_alone():
    write("a.txt", "o")
    write("b.txt", "oo")
    placebots.bench(write("s.toml", 'methods = "matching"\nfiles = "*.txt"'), "out")
    os.remove("b.txt")
    placebots.bench("s.toml", "out")
    assert sorted(os.listdir("out/inputs")) == ["a.txt", "study.toml"]
    edited = 'methods = "kuhn" # see /srv/notes/kuhn.txt\ngenerate = {family = "open", sizes = 2}'
    assert placebots.bench(write("out/inputs/study.toml", edited), "out") == 1
    assert Path("out/inputs/study.toml").read_text() == edited
    assert Path("out/inputs/a.txt").exists()
    assert placebots.check_study("out")


def test_the_report_of_an_older_study_shows_nothing_private(undrawn):
    shutil.copytree(DATA / "schema-1" / "study-with-faults", "out")
    for path in (Path("out/runs.jsonl"), Path("out/study.json")):
        text = path.read_text().replace('"example"', '"analytical-engine"')
        text = text.replace("lazy.py", "/home/ada-lovelace/x/clash.py").replace(
            '"clash.py', '"/home/ada-lovelace/clash.py'
        )
        text = text.replace("--out study", "--out /home/ada-lovelace --scheduler analytical-engine")
        path.write_text(text.replace("division by zero", "analytical-engine is down"))
    stored = set(Path("out").rglob("*"))
    assert "with a host's name" in placebots.report(Path("out").resolve())
    assert files_that_match(PRIVATE, set(Path("out").rglob("*")) - stored) == []
    assert os.getcwd() not in Path("out/report.html").read_text()
    assert Path("out/tables/summary.csv").read_text().count("/clash.py") == 2


@pytest.mark.parametrize(
    "text", ["a / b / c", "n = a /b", "1/3", "https://puzz.link/p/x", "'/dev/null'", "../a/b.txt"]
)
def test_what_is_no_private_path_stays(text):
    assert anonymous(text) == text


@pytest.mark.parametrize(
    "text",
    ["/home/ada", "in /Users/ada.", "'/home/ada'", "/a b/ada/c", "x=/srv/ada/c", "\n/srv/ada/c"],
)
def test_every_way_to_write_a_path_loses_its_folders(text):
    assert "ada" not in anonymous(text)


@pytest.mark.parametrize(
    ("line", "manifest", "keeps_proof", "faults"),
    [
        ({"name": "a hard board"}, {}, True, [("differs", 0)]),
        ({"machine": {"cores": 1}}, {}, True, [("differs", 0)]),
        ({"seal": None}, {}, True, [("differs", 0)]),
        ({}, {"title": "Another study"}, True, [("differs", None)]),
        (None, {}, True, [("missing", 0), ("differs", None)]),
        (None, {}, False, [("differs", None)]),
    ],
)
def test_a_cut_or_renamed_run_is_named(line, manifest, keeps_proof, faults):
    study = 'methods = "matching"\ngenerate = {family = "open", sizes = [2, 3]}'
    placebots.bench(write("s.toml", study), "out")
    first, second = objects(Path("out/runs.jsonl").read_text())
    runs = [second] if line is None else [first | line, second]
    write("out/runs.jsonl", "".join(json.dumps(run) + "\n" for run in runs))
    stored = json.loads(Path("out/study.json").read_text())
    write("out/study.json", json.dumps(stored | manifest | {"runs": [run["key"] for run in runs]}))
    if not keeps_proof:
        os.remove(f"out/proofs/{first['key']}.json")
    found = [(fault.kind, fault.key) for fault in placebots.check_study("out").faults]
    assert found == [(kind, None if key is None else first["key"]) for kind, key in faults]


def test_a_run_that_is_cut_from_an_older_study_is_named(released):
    write("out/runs.jsonl", "".join(json.dumps(run) + "\n" for run in released[1:]))
    manifest = json.loads(Path("out/study.json").read_text())
    write("out/study.json", json.dumps(manifest | {"runs": manifest["runs"][1:]}))
    assert [fault.key for fault in placebots.check_study("out").faults] == [released[0]["key"]]
