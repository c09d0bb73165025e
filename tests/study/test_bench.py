import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

import placebots
from placebots import InputError
from placebots.study.comparison import scored
from placebots.study.store import read_manifest
from support import ROOT, SAMPLE, cli, eventually, objects, spawn, write

PLACE = "import time\ndef place(problem):\n    {}\n    return problem.cells"


def study(methods, more="", sizes=(2, 3)):
    """On a checkerboard, a robot on every open cell is optimal."""
    boards = f'[[generate]]\nfamily = "checkerboard"\nsizes = {list(sizes)}'
    return write("study/s.toml", f"methods = {json.dumps(methods)}\n{more}\n{boards}")


def lines():
    return objects(Path("out/runs.jsonl").read_text())


def checks_again(run):
    ran = cli("check", f"out/boards/{run['board']}.txt", f"out/proofs/{run['key']}.json")
    return ran.exit_code == 0


def test_every_run_is_stored_and_can_be_checked_from_the_folder_alone():
    write("study/maps/a.txt", SAMPLE.read_text())
    more = 'seeds = [0, 1]\nfiles = ["maps/*.txt"]\nprofiles = ["default", "bare"]'
    assert placebots.bench(study(["matching", "pairwise:cbc"], more), "out", jobs=2) == 3 * 4 * 2
    runs = placebots.load_runs("out")
    assert runs.groupby("name")["value"].unique().map(list).to_dict() == {
        "checkerboard 2×2": [2],
        "checkerboard 3×3": [5],
        "maps/a.txt #1": [3],
        "maps/a.txt #2": [5],
    }
    assert set(runs["jobs"]) == {2}
    assert runs["lp_bound"].notna().tolist() == (runs["method"] == "pairwise:cbc").tolist()
    for run in lines():
        assert checks_again(run)
        assert ("cbc" in run["versions"]) == (run["method"] == "pairwise:cbc")


def test_faults_are_runs_and_the_study_goes_on(undrawn):
    keeps_state = "assert not hasattr(time, 'seen'); time.seen = 1"
    faults = {
        "crash.py": ("import os; os.abort()", "error"),
        "hang.py": ("time.sleep(600)", "unknown"),
        "wrong.py": ("return []", "invalid"),
        "greedy.py": ("keep = b'x' * 2**29; time.sleep(600)", "error"),
        "state.py": (keeps_state, "optimal"),
        "more_state.py": (keeps_state, "optimal"),
    }
    for name, (line, _) in faults.items():
        write(f"study/{name}", PLACE.format(line))
    limits = "time_limit = 1.5\nmemory_limit = 400"
    ran = cli("bench", study(list(faults), limits, sizes=[3]), "--out", "out")
    assert ran.exit_code == 1
    assert ran.stdout.startswith("WRONG ANSWERS")
    assert "memory limit of 400 MiB" in ran.stdout
    assert [run["status"] for run in lines()] == [status for _, status in faults.values()]


def test_a_changed_method_runs_again_and_is_not_mixed():
    write("study/mine.py", PLACE.format("return []"))
    path = study(["matching", "mine.py"])
    assert [placebots.bench(path, "out") for _ in range(2)] == [4, 0]
    write("study/mine.py", PLACE.format("pass"))
    assert placebots.bench(path, "out") == 2
    assert placebots.load_runs("out")["status"].tolist() == ["optimal"] * 4
    every = placebots.load_runs("out", superseded=True)
    assert every[every["superseded"]]["status"].tolist() == ["invalid"] * 2
    (earlier,) = Path("out/earlier").iterdir()
    assert "return []" in earlier.read_text()
    assert placebots.bench(study(["matching"], "time_limit = 7"), "out") == 2


def test_what_a_method_imports_from_its_folder_is_part_of_it():
    write("study/mine.py", "from parts.first import place")
    write("study/parts/first.py", "from .second import place")
    write("study/parts/second.py", PLACE.format("return []"))
    assert [placebots.bench(study(["mine.py"]), "out") for _ in range(2)] == [2, 0]
    write("study/parts/second.py", PLACE.format("pass"))
    assert placebots.bench(study(["mine.py"]), "out") == 2
    assert placebots.load_runs("out")["status"].tolist() == ["optimal"] * 2


def test_a_module_that_changes_during_a_study_does_not_change_its_runs():
    write("study/mine.py", "import json\nfrom helper import place\njson.dumps(0)")
    write("study/helper.py", PLACE.format("pass"))
    write("study/json.py", "raise ImportError('the standard library goes first')")

    def spoil(*_):
        write("study/helper.py", PLACE.format("return []"))

    placebots.bench(study(["mine.py"]), "out", progress=spoil)
    assert [run["status"] for run in lines()] == ["optimal"] * 2


def test_crashed_runs_are_retried_on_request():
    write("study/mine.py", PLACE.format("open('data')"))
    assert placebots.bench(path := study(["matching", "mine.py"]), "out") == 4
    write("data", "")
    assert [placebots.bench(path, "out", retry=retry) for retry in (False, True)] == [0, 2]
    assert placebots.load_runs("out")["status"].tolist() == ["optimal"] * 4


def test_a_folder_of_other_work_is_left_alone():
    write("out/report.html", "precious")
    with pytest.raises(InputError, match="would write over"):
        placebots.bench(study(["matching"]), "out")
    assert os.listdir("out") == ["report.html"]


@pytest.mark.parametrize(("cut", "lost"), [(1, 0), (2, 1), (300, 1)])
def test_a_torn_last_line(cut, lost):
    placebots.bench(path := study(["matching"]), "out")
    first, second = lines()
    os.truncate("out/runs.jsonl", os.path.getsize("out/runs.jsonl") - cut)
    assert len(placebots.load_runs("out")) == 2 - lost
    assert placebots.bench(path, "out") == lost
    assert [lines()[0], lines()[1]["key"], len(lines())] == [first, second["key"], 2]


def test_damage_elsewhere_is_named_and_left_alone():
    placebots.bench(path := study(["matching"]), "out")
    damaged = "{oops\n" + Path("out/runs.jsonl").read_text()
    write("out/runs.jsonl", damaged)
    with pytest.raises(InputError, match="line 1: broken JSON"):
        placebots.bench(path, "out")
    assert Path("out/runs.jsonl").read_text() == damaged


def test_a_resumed_study_restores_what_is_missing():
    placebots.bench(path := study(["matching"]), "out")
    first, second = lines()
    os.remove(proof := f"out/proofs/{first['key']}.json")
    os.remove(board := f"out/boards/{first['board']}.txt")
    notes = []
    assert placebots.bench(path, "out", note=notes.append) == 1
    assert "since the proof is missing: 1 run" in notes[0]
    assert cli("check", board, proof).exit_code == 0
    assert placebots.load_runs("out")["key"].tolist() == [first["key"], second["key"]]


def test_progress_counts_the_runs_of_earlier_calls():
    placebots.bench(study(["matching"], sizes=[2]), "out")
    calls = []
    placebots.bench(study(["matching"]), "out", progress=lambda *call: calls.append(call))
    assert calls == [(1, 2, "running"), (2, 2, "last matching on checkerboard 3×3")]


@pytest.mark.parametrize("out", ["file", "file/inside"])
def test_a_file_is_no_folder_for_a_study(out):
    write("file", "precious")
    ran = cli("bench", study(["matching"]), "--out", out)
    assert ran.exit_code == 2
    assert "choose another --out" in ran.stderr
    assert "resumes" not in ran.stderr
    assert Path("file").read_text() == "precious"


def test_a_second_bench_is_refused_and_a_killed_one_resumes():
    wait = "while len(problem.cells) > 2 and not os.path.exists('go'): time.sleep(0.05)"
    write("study/mine.py", "import os\n" + PLACE.format(wait))
    process = spawn("bench", path := study(["mine.py"], "time_limit = 100"), "--out", "out")
    done = eventually(lambda: Path("out/runs.jsonl").exists() and lines())
    assert "another bench is running" in cli("bench", path, "--out", "out").stderr
    process.kill()
    process.communicate()
    write("go", "")
    assert placebots.bench(path, "out") == 1
    assert lines()[:1] == done


def test_a_full_disk_loses_nothing():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    path = study(["matching"], sizes=range(1, 9))
    placebots.bench(path, "roomy")  # so that no compiled code is still to be cached
    process = spawn("bench", path, "--out", "out", preexec_fn=limit)
    assert "the same command resumes" in process.communicate()[1]
    kept = len(placebots.load_runs("out"))
    assert 0 < kept == 8 - placebots.bench(path, "out") < 8
    assert len({run["key"] for run in lines()}) == len(lines()) == 8


def test_images_are_read_with_the_size_of_a_cell():
    plan = ROOT / "instances" / "floor-plan.png"
    path = write("s.toml", f'methods = "matching"\nfiles = "{plan}"\ncell = 40')
    with pytest.warns(placebots.InputWarning, match="pockets"):
        placebots.bench(path, "out")
    (run,) = lines()
    assert (run["rows"], run["cols"]) == (320 / 40, 480 / 40)
    assert checks_again(run)


def test_sensors_on_a_plan_get_its_floor(undrawn):
    plans = ROOT / "tests" / "data" / "plans"
    rules = 'piece = "sensor", reach = "9.5m", sites = "walls"'
    more = f'scale = 0.05\npins = "pins.csv"\nrules = {{{rules}}}'
    write("pins.csv", "x,y\n2,2")
    study = f'methods = "branch-and-cut"\nfiles = "{plans / "margin.png"}"\n{more}'
    placebots.bench(write("s.toml", study), "out")
    (run,) = lines()
    assert (run["status"], run["value"], run["rules"]["reach"]) == ("optimal", 2, 190)
    assert placebots.check_study("out") and placebots.load_runs("out")["value"].tolist() == [2]
    placebots.report("out")


def test_the_wider_rules():
    optima = {
        '{piece = "king", goal = "dominate"}': 1,  # in the centre
        '{piece = "king", goal = "dominate", budget = 0}': None,
        '{piece = "queen", wrap = true}': 1,  # on this torus, a queen hits every cell
        '{moves = [[0, 1]], goal = "cover", budget = 1}': 5,
        "{regions = {cells = [[0, 0], [0, 1], [0, 2]], max = 0}}": 2,
        "{regions = [{cells = [[0, 0]], max = 0}]}": 3,
    }
    boards = 'generate = {family = "open", sizes = 3}'
    write("s.toml", f'methods = "blocks:cbc"\n{boards}\nrules = [{", ".join(optima)}]')
    placebots.bench("s.toml", "out")
    assert [run["value"] for run in lines()] == list(optima.values())
    assert lines()[1]["status"] == "infeasible"
    assert all(map(checks_again, lines()))
    assert placebots.load_runs("out")["rules"].nunique() == len(optima)


def test_puzzles_keep_their_clues(undrawn):
    """The clue has two white neighbours, and each must hold a lamp."""
    write("a.txt", "-2-\n")
    write("b.txt", "-4-\n")
    write("s.toml", 'methods = "blocks:cbc"\nfiles = "?.txt"\nformat = "akari"')
    ran = cli("bench", "s.toml", "--out", "out")
    assert ran.exit_code == 0
    assert "Results, goal guard" in ran.stdout
    assert [(run["status"], run["value"]) for run in lines()] == [
        ("optimal", 2),
        ("infeasible", None),
    ]
    assert all(map(checks_again, lines()))
    assert ">4</text>" in Path("out/report-pages/boards-1.html").read_text()


def test_each_table_of_parameters_is_a_method_of_its_own():
    more = (
        'threads = 2\n[params]\n"blocks:cbc" = [{}, {cuts = "off"}]\n[labels]\n"blocks:cbc" = "B"'
    )
    placebots.bench(study(["blocks:cbc"], more, [2]), "out")
    assert [(run["params"], run["threads"]) for run in lines()] == [({}, 2), ({"cuts": "off"}, 2)]
    runs = scored(placebots.load_runs("out"), read_manifest(Path("out")))
    assert runs["label"].tolist() == ["B", "B (cuts=off)"]
    with pytest.raises(InputError, match="nonsense"):
        placebots.bench(study(["blocks:cbc"], '[params."blocks:cbc"]\nnonsense = 1'), "other")
    assert not Path("other").exists()


def test_rules_and_weights():
    write("study/w.txt", "1 0\n0 2.5")
    more = 'rules = [{piece = "queen"}, {weights = "w.txt"}]'
    notes = []
    placebots.bench(study(["maxflow", "blocks:cbc"], more, [2]), "out", note=notes.append)
    assert "maxflow does not apply under piece queen" in notes[0]
    assert [(r["method"], r["value"]) for r in lines()] == [
        ("blocks:cbc", 1),
        ("maxflow", 3.5),
        ("blocks:cbc", 3.5),
    ]
    assert set(placebots.load_runs("out")["rules"]) == {"piece queen", "weights w.txt"}


def test_runs_under_other_tables_are_kept_apart():
    write("study/all.txt", "1 1\n1 1")
    write("study/one.txt", "0 0\n0 1")
    sensor = 'piece = "sensor", goal = "dominate", reach = 1.2'
    tables = ["demand = 0", 'sites = "one.txt"', 'demand = "all.txt"', 'demand = "one.txt"']
    more = f"rules = [{', '.join(f'{{{sensor}, {table}}}' for table in tables)}]"
    placebots.bench(study(["branch-and-cut"], more, [2]), "out")
    assert [run["value"] for run in lines()] == [0, None, 2, 1]
    assert len(set(placebots.load_runs("out")["rules"])) == 4


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("time_limt = 3", "unknown key 'time_limt'; did you mean 'time_limit'"),
        ('rules = {peice = "queen"}', "rules: unknown key 'peice'; did you mean 'piece'"),
        ('[[generate]]\nfamily = "open"\nsize = 3', "generate: unknown key 'size'"),
        ('[[generate]]\nfamily = "open"', "generate.sizes: Field required"),
        ('[[generate]]\nfamily = "open"\nsizes = [99999]', "limit"),
        ('seeds = ["a"]', "seeds: should be a valid integer, not 'a'"),
        ("seeds = []", "seeds: .* at least 1 item, not 0"),
        ("time_limit = -1", "above 0"),
        ("memory_limit = 0", "above 0"),
        ("memory_limit = 4", "is in MiB"),
        ('files = ["none*.txt"]', "no file matches"),
        ('rules = {piece = "queen"}', "does not apply"),
        ("time_limit = true", "time_limit: should be a valid number, not True"),
        ("rules = 3", "rules: should be a valid dictionary, not 3"),
        ("rules = {reach = 1.5}", "reach must be a whole number .*, not 1.5"),
        ('[[generate]]\nfamily = "open"\nsizes = 2\nseeds = 1', "belongs above the first table"),
        ("[params.matching]\ncuts = 1", "matching uses none"),
        (
            "rules = {regions = {cells = [[2, 2]], min = 1}}",
            "checkerboard 2×2: region 1: .* outside",
        ),
        ('rules = {goal = "cover"}', "needs a budget"),
        ("threads = 0", "threads must be a whole number from 1"),
        ('time = "wall"', "time: should be 'proved' or 'solver', not 'wall'"),
        ('baseline = "matchin"', "'matchin' in baseline is not one .* did you mean 'matching'"),
        ('[labels]\nkuhn = "K"', "'kuhn' in labels is not one of the study's methods"),
        ("[labels]\nmatching = 3", "matching in labels takes a name in quotes"),
        ('[labels]\ntitle = "T"', "belongs above the first table"),
        ("schema = 2", "reads schema 1"),
        ("seeds = [1", "line 3"),
    ],
)
def test_a_bad_study_is_refused_before_anything_runs(more, message):
    with pytest.raises(InputError, match=message):
        placebots.bench(study(["matching"], more), "out")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("labels", "message"),
    [('mine.py = "Mine"', 'write "mine.py" in quotes'), ('"mine.py" = "kuhn"', "two methods")],
)
def test_labels_name_each_method_apart(labels, message):
    write("study/mine.py", PLACE.format("pass"))
    with pytest.raises(InputError, match=message):
        placebots.bench(study(["kuhn", "mine.py"], f"[labels]\n{labels}"), "out")


def test_the_warm_up_leaves_no_kernel_to_load():
    script = """import placebots
from placebots.jit import _compile
from placebots.run import methods as catalog, warmup as loading
from placebots.problem import Shape
from placebots.model import workload
workload.LARGE = 0
for method in ("kuhn", "hopcroft-karp", "matching"):
    list(loading.rehearse(catalog.resolve(method), frozenset(Shape), False))
    before = _compile.cache_info().misses
    placebots.solve(placebots.generate("random", 30)[0], method)
    print(before > 0, _compile.cache_info().misses - before)"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"True 0\n" * 3


def test_no_import_is_timed():
    script = """import sys, placebots
from placebots.run import attempt, methods as catalog, warmup as loading
from placebots.limits import Limits
from placebots.model.settings import Settings
(board,) = placebots.generate("rooms", 6)
problem = placebots.Problem(board, placebots.Rules(goal="guard"))
for name in ("branch-and-cut", "rectangles:highs", "rectangles:branch-and-cut"):
    method = catalog.resolve(name)
    list(loading.rehearse(method, problem.structure, method.searches))
    before = set(sys.modules)
    *_, claim = attempt.attempt(problem, method, Settings(), Limits())
    print(claim.claimed, *set(sys.modules) - before)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "optimal\n" * 3
