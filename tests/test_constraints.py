"""A user's constraints, against exhaustive search and published values."""

import copy
import json
import random
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product
from pathlib import Path

import highspy
import pulp
import pytest
from matplotlib.figure import Figure

import oracle
import placebots
from lab.test_missing import watched_by
from placebots import InputError, Rules
from support import ROOT, any_problem, board, cli, objects, write
from vipr_reader import Proof


class Made:
    """Random constraints on a random problem, with all their solutions."""

    def __init__(self, seed):
        rng = random.Random(seed)
        self.map, self.base = any_problem(seed, cells=8)
        self.board = board(self.map)
        free = self.base | {"goal": "cover", "budget": self.base.get("budget", 99)}
        if seed % 3 == 0 and "per_block" not in self.base:
            self.base["goal"] = "custom"
        is_custom, is_cover = (self.base["goal"] == goal for goal in ("custom", "cover"))
        placements = oracle.placements(self.map, **(free if is_custom else self.base))
        cells = placebots.Problem(self.board, Rules()).cells
        self.bounds = {
            name: rng.choice([(0, 1), (0, 1), (-2, 3), (1, 5), (2, 2), (0, 2)])
            for name in rng.sample(["a", "b", "c(1,2)"], rng.randint(0, 2))
        }
        names = [*self.bounds, *(f"x_{r}_{c}" for r, c in cells)]

        def form(pool):
            chosen = rng.sample(names, min(len(names), rng.randint(1, 6)))
            return {name: rng.choice(pool) for name in chosen}

        pools = [[1], [-1], [1, -1, 2, 3, Fraction(1, 3), Fraction(-7, 10)], [-(10**6), 999_983, 1]]
        self.rows = [
            (form(rng.choice(pools)), rng.choice(["<=", ">=", "<=", "=="]), rng.randint(-1, 3))
            for _ in range(rng.randint(0, 3))
        ]
        if is_cover and cells:
            self.rows.append(({"watched_{}_{}".format(*rng.choice(cells)): 1}, ">=", 1))
        self.sense = -1 if self.base["goal"] in ("guard", "dominate") else 1
        weights = placebots.Problem(self.board, Rules(**self.base)).weights
        counted = "watched" if is_cover else "x"
        self.objective, self.constant = None, 0
        worth = {f"{counted}_{r}_{c}": Fraction(str(float(w))) for (r, c), w in weights.items()}
        if rng.random() < 0.5:
            self.objective = worth = form([1, 2, -1, Fraction(1, 4), 6])
            self.sense, self.constant = rng.choice([1, -1]), rng.choice([0, 0, Fraction(-5, 2)])

        self.values = {}  # of each legal placement, under its best assignment
        for robots in placements:
            point = {f"x_{r}_{c}": 1 for r, c in robots}
            if is_cover:
                point |= {f"watched_{r}_{c}": 1 for r, c in watched_by(self.map, self.base, robots)}
            ranges = [range(low, high + 1) for low, high in self.bounds.values()]
            points = [point | dict(zip(self.bounds, own, strict=True)) for own in product(*ranges)]
            totals = [total(worth, each) + self.constant for each in points if self.allows(each)]
            if totals:
                self.values[robots] = self.best(totals)
        self.optimum = self.best(self.values.values())

    def best(self, values):
        return max(values, key=lambda value: self.sense * value, default=None)

    def allows(self, point):
        return all(RELATIONS[sense](total(terms, point), k) for terms, sense, k in self.rows)

    @property
    def rules(self):
        parts = self.bounds, self.rows, self.objective, float(self.constant), self.sense
        return Rules(**self.base, constraints=in_pulp(*parts))


RELATIONS = {"<=": lambda a, b: a <= b, ">=": lambda a, b: a >= b, "==": lambda a, b: a == b}


def total(terms, point):
    return sum(each * point.get(name, 0) for name, each in terms.items())


def in_pulp(bounds, rows, objective, constant, sense):
    def constrain(lp, x, problem, watched):
        named = {each.name: each for each in [*x.values(), *lp.objective]}
        named |= {name: lp.add_variable(name, *ends, "Integer") for name, ends in bounds.items()}

        def written(terms):
            return pulp.lpSum(float(each) * named[name] for name, each in terms.items())

        for terms, relation, limit in rows:
            lp += RELATIONS[relation](written(terms), limit)
        if objective is not None:
            lp += written(objective) + constant
            lp.sense = pulp.LpMaximize if sense > 0 else pulp.LpMinimize

    return constrain


@cache
def solved(seed):
    made = Made(seed)
    return made, placebots.solve(made.board, rules=made.rules)


SEEDS = range(60)


def test_the_proved_optimum_is_that_of_exhaustive_search():
    met = Counter()
    for seed in SEEDS:
        made, result = solved(seed)
        assert (result.proved, result.value) == (True, made.optimum), seed
        reordered = json.loads(
            json.dumps(result.to_dict()), object_pairs_hook=lambda p: dict(p[::-1])
        )
        checked = placebots.check(made.board, reordered)
        assert (checked.status, checked.value) == (result.status, result.value), seed
        assert checked.assignment == result.assignment
        met[result.status, made.objective is None, bool(made.bounds)] += 1
    assert len(met) == 8


def test_every_kind_of_method_agrees():
    methods = ["blocks:cbc", "compact:highs", "blocks:cpsat", "compact:branch-and-cut"]
    for seed in SEEDS[::2]:
        made, first = solved(seed)
        method = methods[seed // 2 % len(methods)]
        result = placebots.solve(made.board, method, rules=first.rules, seed=seed % 3 or None)
        assert (result.proved, result.value) == (True, made.optimum), (seed, result.reason)
        if result.value is not None and "branch" not in method:
            assert result.solver_bound == pytest.approx(float(made.optimum)), seed


def test_a_count_is_of_placements_and_not_of_assignments():
    for seed in SEEDS[::2]:
        made, first = solved(seed)
        found = placebots.count(made.board, rules=first.rules)
        best = {robots for robots, value in made.values.items() if value == made.optimum}
        assert found.proved, (seed, found.reason)
        assert Counter(map(frozenset, found.placements)) == Counter(best), seed
        assert placebots.check(made.board, found.to_dict()).proved, seed


def test_an_outside_checker_gets_the_same_optimum():
    for seed in SEEDS:
        made, result = solved(seed)
        placebots.export(made.board, "proof.vipr", result=result)
        assert Proof(Path("proof.vipr").read_text()).optimum == made.optimum, seed


def test_a_bare_placement_is_judged_under_its_best_assignment():
    met = Counter()
    for seed in SEEDS:
        made, first = solved(seed)
        rng = random.Random(seed)
        robots = [
            cell for cell in placebots.Problem(made.board, Rules()).cells if rng.random() < 0.3
        ]
        if made.values and seed % 2:
            robots = sorted(rng.choice(list(made.values)))
        result = placebots.check(made.board, robots, rules=first.rules)
        value = made.values.get(frozenset(robots))
        assert result.value == value, seed
        is_best = value is not None and value == made.optimum
        assert result.status == ("optimal" if is_best else "invalid"), seed
        met[is_best, value is None] += 1
    assert len(met) == 3


def test_edited_rows_and_assignments_prove_nothing_false():
    met = Counter()
    for seed in SEEDS[:40]:
        made, result = solved(seed)
        for turn in range(4):
            rng, record = random.Random(turn), copy.deepcopy(result.to_dict())
            stated = record["rules"]["constraints"]
            del stated["sha256"]
            if record["assignment"] and turn % 2:
                record["assignment"][rng.choice(list(made.bounds))] += rng.choice([-9, -1, 1, 0.5])
            elif stated["rows"]:
                row = rng.choice(stated["rows"])
                row["max" if row["min"] is None else "min"] += rng.choice([-3, -1, 1, 3])
            checked = placebots.check(made.board, record)
            met[checked.proved] += 1
            if checked.proved:
                other = placebots.solve(made.board, rules=checked.rules)
                assert other.value == checked.value, seed
    assert min(met[True], met[False]) > 20


def example(name, **rules):
    return Rules(**{"goal": "custom"} | rules, constraints=ROOT / "examples" / f"{name}.py")


@pytest.mark.parametrize(
    ("rules", "terms"),
    [  # from the OEIS, by the board's side
        (example("total", piece="queen"), {2: 2, 5: 3, 7: 4}),  # A303003
        (example("total", reach=1), {3: 3, 6: 12, 12: 42}),  # A302488
        (example("connected", piece="queen", goal="dominate"), {1: 1, 4: 2, 5: 3}),  # A381091
        (example("connected", reach=1, goal="dominate"), {2: 2, 3: 3}),  # A369692
        (example("peaceable", piece="queen"), {2: 0, 3: 1, 4: 2, 5: 4}),  # A250000
    ],
    ids=["total queens", "total grid", "connected queens", "connected grid", "peaceable"],
)
def test_published_values(rules, terms):
    for side, term in terms.items():
        result = placebots.solve(board(["o" * side] * side), rules=rules)
        assert (result.status, result.value) == ("optimal", term)


def test_each_queen_attacks_at_most_one():
    rows, queens = ["oooo"] * 3, {"piece": "queen"}
    legal = [
        robots
        for robots in oracle.placements(rows, goal="cover", budget=5, **queens)
        if all(len(robots & watched_by(rows, queens, [cell])) <= 2 for cell in robots)
    ]
    result = placebots.solve(board(rows), rules=example("one_attack", **queens))
    assert result.value == max(map(len, legal)) < 5


def test_cpsat_finds_a_placement_where_our_heuristics_cannot():
    rules, root = example("connected", reach=1, goal="dominate"), {"nodes": 0}
    assert placebots.solve(board(["o" * 7] * 7), rules=rules, params=root).value
    ours = root | {"heuristics": "greedy"}
    assert placebots.solve(board(["o" * 7] * 7), rules=rules, params=ours).value is None


COUNTER = """def constrain(lp, x, problem):
    open("runs", "a").write("+")
    y = lp.add_variable("y", -1, 5, "Integer")
    lp += y == sum(x.values()), "counts"
    lp += y <= 2
"""


def test_check_runs_no_code_and_confirms_a_file():
    words = (
        write("map", "ooo\nooo\nooo\n"),
        "--piece",
        "king",
        "--constraints",
        write("c.py", COUNTER),
    )
    ran = cli("solve", *words, "--json")
    (record,) = objects(ran.stdout)
    assert (record["value"], record["assignment"], Path("runs").read_text()) == (2, {"y": 2}, "+")
    under = (
        f"under piece king, 2 constraints (digest {record['rules']['constraints']['sha256'][:12]})"
    )
    assert under in ran.stderr
    assert under in cli("check", "map", write("saved", ran.stdout)).stdout
    assert Path("runs").read_text() == "+"
    write("c.py", f"# a comment moves each line\n{COUNTER}")
    assert cli("check", "map", "saved", "--constraints", "c.py").exit_code == 0
    assert cli("check", "map", "saved", "--constraints", "c.py", "--piece", "rook").exit_code == 1
    write("c.py", COUNTER.replace("<= 2", "<= 3"))
    assert cli("check", "map", "saved", "--constraints", "c.py").exit_code == 1


def rows_of(record):
    return record["rules"]["constraints"]["rows"]


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda r: r["assignment"].update(y=1), "in the constraint counts"),
        (lambda r: r["assignment"].update(y=3), "in the constraint"),
        (lambda r: r["assignment"].update(y=6), "no whole number in -1..5"),
        (lambda r: r["assignment"].update(y=2.0), "no whole number"),
        (lambda r: r["assignment"].update(x_1_1=1), "differ in 'x_1_1'"),
        (lambda r: r.update(assignment=None), "differ in 'y'"),
        (lambda r: r.update(assignment=[2]), "not an assignment"),
        (lambda r: r.update(placement=None, value=None), "an assignment, but no placement"),
        (lambda r: r["rules"].pop("constraints"), "there are no constraints"),
        (lambda r: r["rules"].update(constraints="c.py"), "a function or a Path"),
        (lambda r: r["rules"]["constraints"].update(sha256="0"), "do not match their digest"),
        (lambda r: r["rules"]["constraints"].update(sos=[]), "more than variables"),
        (lambda r: rows_of(r)[1].update(max=3), "goes no further"),
        (lambda r: rows_of(r).pop(), "is not true of this map"),
        (lambda r: rows_of(r)[1].update(max=2.5), "whole numbers"),
        (lambda r: rows_of(r)[1].update(max=None), "whole numbers"),
        (lambda r: rows_of(r)[1].update(name="\x1b[2J"), "visible characters"),
        (lambda r: rows_of(r)[1]["terms"].update(x_0_3=1), "no open cell"),
        (lambda r: rows_of(r)[1]["terms"].update(x_00_1=1), "no variable"),
        (lambda r: rows_of(r)[1]["terms"].update(watched_0_1=1), "no variable"),
    ],
)
def test_an_edited_result_is_invalid(edit, reason):
    square, rules = board("ooo/ooo/ooo"), Rules("king", constraints=Path(write("c.py", COUNTER)))
    record = placebots.solve(square, rules=rules).to_dict()
    del record["rules"]["constraints"]["sha256"]
    edit(record)
    checked = placebots.check(square, record)
    assert checked.status == "invalid"
    assert reason in checked.reason or "states the bound" in checked.reason


def test_a_cover_proves_nothing_of_another_objective():
    record = placebots.solve(board("oo")).to_dict()
    objective = {"minimises": False, "terms": {"x_0_0": 1, "x_0_1": 5}}
    record |= {
        "placement": [[0, 0]],
        "rules": {"constraints": {"rows": [], "objective": objective}},
    }
    assert "a cover proves nothing" in placebots.check(board("oo"), record).reason


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("lp += lp.add_variable('y', 0, 1) >= a", "y is continuous"),
        ("lp += lp.add_variable('y', 0, cat='Integer') >= a", "y lacks a bound"),
        ("lp += 2 ** 0.5 * a + b <= 2", "line3_1 cannot be written in whole numbers"),
        ("lp += 0 <= a + b <= 1", "c.py, line 3: TypeError: a row is neither true nor false"),
        ("lp += a != b", "c.py, line 3: TypeError: != makes no row"),
        ("lp += (a or b) >= 1", "c.py, line 3: TypeError: a variable has no value yet"),
        ("if a: lp += b <= 0", "a variable has no value yet"),
        ("yield a + b <= 1", "would be lost"),
        ("a + b <= 1", "the row of line 3 is never added"),
        ("lp += (y := pulp.LpProblem().add_variable('y')) >= a\n y <= 0", "line 4 is never added"),
        ("lp = a + b <= 1", "the row of line 3 is never added"),
        ("lp += a >= 0\n lp = lp.copy()\n lp += a + b <= 1", "the row of line 5 is never added"),
        ("pass\ndef separate(lp, x, point, problem): pass", "constrain must write all its rows"),
        ("lp += a; lp += b", "second objective"),
        ("lp += lp.add_variable('x_0_0', cat='Binary') <= a", "Repeated variable names"),
        ("lp += lp.add_variable('x_5_5', cat='Binary') <= b", "that name is taken"),
        ("lp.sos1['s'] = {a: 1, b: 2}", "SOS"),
        ("lp += watched[0, 0] <= 0", "can only be asked to be watched"),
        ("lp.sense = 1", "the objective would have watched_"),
        ("import os; os._exit(3)", "the code of the constraints failed"),
        ("import time; time.sleep(600)", "not written within"),
    ],
)
def test_refusals(line, said):
    head = "def constrain(lp, x, problem, watched):\n import pulp; a, b = x.values()\n "
    write("c.py", head + line)
    rules = Rules(goal="cover", budget=1, constraints=Path("c.py"))
    with pytest.raises(InputError, match=said):
        placebots.solve(board("oo"), rules=rules, time_limit=0.1 if "sleep" in line else None)


def test_a_model_of_other_variables_may_stand_beside_the_constraints():
    def constrain(lp, x, problem):
        other = pulp.LpProblem()
        other += other.add_variable("y") <= 1
        lp += sum(x.values()) <= other.numConstraints()

    assert placebots.solve(board("o#o"), rules=Rules(constraints=constrain)).value == 1


def test_too_many_rows_are_refused():
    rows = [{"name": "same", "terms": {}, "max": 0}] * 200_001
    with pytest.raises(InputError, match="200,001 rows; the limit is 200,000"):
        Rules(constraints={"rows": rows})


def test_a_formulation_reaches_the_variables_and_its_rows_are_decided():
    def formulate(lp, x, problem):
        y = lp.variablesDict()["y"]
        lp += y >= x[0, 0] + x[2, 2], "true"
        lp += y <= 1 + x[0, 0], "false"

    rules = Rules(goal="custom", constraints=Path(write("c.py", COUNTER)))
    own = placebots.audit(formulate, rules=rules, on=board("ooo/ooo/ooo")).own_rows
    assert (own.proved, own.refuted, own.undecided) == (1, ("false",), 0)
    with pytest.raises(InputError, match="name it with --on"):
        placebots.audit(formulate, rules=rules)


def test_what_is_missing_holds_for_all_placements():
    met = Counter()
    for seed in SEEDS:
        made, result = solved(seed)
        if made.values and made.base["goal"] != "cover":
            found = placebots.relax(made.board, rules=result.rules, missing=True)
            met[found.missing is None] += 1
            if found.missing is not None:
                terms = {(row, col): each for row, col, each in found.missing.terms}
                sums = [total(terms, dict.fromkeys(robots, 1)) for robots in made.values]
                assert max(sums) == found.missing.limit < total(terms, found.x), seed
    assert len(met) == 2


def test_an_exported_model_has_the_same_optimum():
    for seed, name in zip(SEEDS[:24], ["model.lp", "model.mps"] * 12, strict=True):
        made, result = solved(seed)
        placebots.export(made.board, name, rules=result.rules)
        highs = highspy.Highs()
        highs.silent()
        highs.readModel(name)
        highs.run()
        sign = -made.sense if name.endswith("mps") else 1
        is_solved = highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
        found = sign * highs.getObjectiveValue() if is_solved else None
        assert found == (None if made.optimum is None else pytest.approx(made.optimum)), seed


def test_explain_names_the_rows_that_leave_no_placement():
    def constrain(lp, x, problem):
        lp += x[0, 0] + x[0, 1] >= 1, "top"
        lp += x[0, 0] + x[0, 1] <= 2 * x[0, 2], "needs_corner"
        lp += x[1, 0] <= x[1, 1], "innocent"

    text = str(placebots.explain(board("ooo/ooo"), rules=Rules(constraints=constrain)))
    assert "constraint top: x_0_0 + x_0_1 ≥ 1" in text
    assert "needs_corner" in text
    assert "innocent" not in text


def test_a_picture_shows_both_armies():
    result = placebots.solve(board(["oooo"] * 4), rules=example("peaceable", piece="queen"))
    axes = result.plot(Figure().add_subplot())
    assert [text.get_text() for text in axes.get_legend().get_texts()][-2:] == ["robot", "white"]
    drawn = {f"white_{row:.0f}_{col:.0f}" for col, row in axes.collections[-1].get_offsets()}
    assert drawn == {name for name, value in result.assignment.items() if value and "white" in name}


def test_a_checkpoint_keeps_the_assignment_and_threads_go_on_from_it():
    square, rules = board(["o" * 5] * 5), example("peaceable", piece="queen")
    first = placebots.solve(square, rules=rules, params={"nodes": 20}, checkpoint="kept.json")
    assert not first.proved
    assert objects(Path("kept.json").read_text())[0]["assignment"] == first.assignment
    last = placebots.solve(square, rules=rules, checkpoint="kept.json", threads=2)
    assert (last.status, last.value) == ("optimal", 4)


def test_a_study_takes_constraints_and_is_checked_without_them():
    write("total.py", (ROOT / "examples" / "total.py").read_text())
    write("first.py", "def place(problem): return problem.cells")
    write(
        "study.toml",
        """methods = ["branch-and-cut", "blocks:highs", "first.py"]
        generate = {family = "open", sizes = [2, 3]}
        rules = {goal = "custom", reach = 1, constraints = "total.py"}""",
    )
    placebots.bench("study.toml", "results")
    runs = placebots.load_runs("results")
    assert set(runs["rules"]) == {"reach 1, goal custom total.py"}
    assert set(runs["best_value"]) == {2, 3}
    Path("total.py").unlink()
    checked = placebots.check_study("results")
    assert (bool(checked), checked.confirmed, checked.proved) == (True, 6, 4)


def test_restated_guard_rows_get_the_cuts_of_our_own():
    def dominate(lp, x, problem):
        lp.sense = pulp.LpMinimize
        for cell, seen in problem.sight.items():
            lp += x[cell] + pulp.lpSum(x[other] for other in seen) >= 1

    rules, root = Rules(goal="custom", constraints=dominate), {"nodes": 0, "cuts": "rectangles"}
    assert placebots.solve(board(["o" * 9] * 7), rules=rules, params=root).bound == 7
