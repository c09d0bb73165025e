"""A formulation's rows in the prover: each verdict on a row is held against exhaustive search."""

import random
from collections import Counter
from pathlib import Path

import pytest

import oracle
import placebots
from lab.test_missing import watched_by
from placebots import Problem, Rules
from placebots.limits import Limits
from placebots.mip.submip import prove_or_refute
from placebots.model.settings import Settings
from placebots.run.attempt import attempt
from placebots.run.methods import resolve
from support import ROOT, any_problem, board, cli, objects, write
from vipr_reader import Proof

SEARCH = "branch-and-cut"
ROOM = board(["ooooo"] * 4)
GUARD, DOMINATE = Rules(goal="guard"), Rules(goal="dominate")
ROOMS = [  # each has an LP bound that is off by 1 or more
    (["ooo", "ooo", "ooo"], {"goal": "dominate"}),
    (["oooo", "oooo", "oooR"], {"goal": "guard"}),
    (["ooo", "ooo", "ooo"], {"goal": "cover", "budget": 2}),
]


def solved(on, formulate, **options):
    return placebots.solve(on, (formulate, SEARCH), **options)


def lemmas(result, kind):
    return [each for each in result.certificate["lemmas"] if kind in each]


def random_rows(rng, rows, rules):
    """Each is the tightest that is true, or one too tight. It may speak of an indicator."""
    legal = oracle.placements(rows, **rules)
    cells = [(r, c) for r, row in enumerate(rows) for c, s in enumerate(row) if s in "oR"]
    sense = -1 if rules["goal"] in ("guard", "dominate") else 1
    made = {}
    for number in range(6 if cells and legal else 0):
        chosen = rng.sample(cells, rng.randint(1, len(cells)))
        terms = {cell: rng.choice([sense, sense, sense, 2 * sense, -sense]) for cell in chosen}
        if number < 3:  # much like the objective, so that the LP has a use for it
            terms = dict.fromkeys(cells, 3 * sense)
        group, at_least, factor = (
            rng.sample(cells, min(3, len(cells))),
            rng.randint(1, 2),
            number % 3 - 1,
        )
        seen = rng.sample(cells, 1) if rules["goal"] == "cover" else []

        def side(robots, terms=terms, group=group, at_least=at_least, factor=factor, seen=seen):
            total = sum(terms.get(cell, 0) for cell in robots)
            total += len(watched_by(rows, rules, robots).intersection(seen))
            return total + factor * (len(set(robots).intersection(group)) >= at_least)

        is_true = rng.random() < 0.6
        limit = max(map(side, legal)) - (not is_true)
        made[f"row_{number}"] = (terms, group, at_least, factor, seen, limit), side, is_true
    return made


def formulation(specs):
    def formulate(lp, x, problem):
        watched = {variable.name: variable for variable in lp.objective}
        for name, (terms, group, at_least, factor, seen, limit) in specs.items():
            total = sum(each / 3 * x[cell] for cell, each in terms.items())
            total += sum(watched[f"watched_{row}_{col}"] for row, col in seen) / 3
            if factor:
                total += factor / 3 * placebots.indicator(lp, sum(map(x.get, group)), at_least)
            lp += total <= limit / 3, name

    return formulate


def test_true_rows_are_proved_and_false_ones_refuted_under_any_rules():
    met = Counter()
    for seed in range(36):
        rows, rules = any_problem(seed, cells=10) if seed % 3 else ROOMS[seed // 3 % 3]
        made = random_rows(random.Random(seed), rows, rules)
        formulate = formulation({name: spec for name, (spec, *_) in made.items()})
        profile = None if seed % 3 == 1 else "bare"
        result = solved(board(rows), formulate, rules=Rules(**rules), profile=profile)
        legal = oracle.placements(rows, **rules)
        assert result.proved, seed
        assert result.value == oracle.optimum(rows, **rules), seed
        own = result.own_rows
        assert set(own.refuted) == {name for name in made if not made[name][2]}, seed
        assert (own.undecided, own.failure) == (0, None), seed
        for names, placement in own.refutations:
            assert frozenset(placement) in legal
            assert all(made[name][1](placement) > made[name][0][-1] for name in names)
        met.update(used=own.used, refuted=len(own.refuted), proved=own.proved)
    assert min(met.values()) > 3


def whole_room(lp, x, problem):
    lp += sum(x.values()) / 4 >= 1, "room"


def test_under_bare_the_bound_rests_on_the_problem_and_the_users_rows():
    root = {"rules": DOMINATE, "profile": "bare", "params": {"nodes": 0}}
    assert placebots.solve(ROOM, f"blocks:{SEARCH}", **root).bound == 3  # the LP has 20/8
    result = solved(ROOM, whole_room, rules=DOMINATE, profile="bare")
    assert len(result.certificate["nodes"]) == 1
    assert (result.bound, result.own_rows.proved, result.own_rows.used) == (4, 1, 1)
    assert len(lemmas(result, "part")) == 1
    assert placebots.check(ROOM, result.to_dict()).bound == 4


@pytest.mark.parametrize("late", [False, True], ids=["in formulate", "in separate"])
def test_indicators_reach_the_certificate_and_vipr(late):
    def add(lp, x, problem):
        rows = [placebots.indicator(lp, sum(map(x.get, line))) for line in problem.lines[:4]]
        every = placebots.indicator(lp, sum(rows), 4)
        lp += sum(x.values()) >= 5 - every

    def formulate(lp, x, problem):
        if not late:
            add(lp, x, problem)

    formulate.separate = lambda lp, x, point, problem: late and add(lp, x, problem)
    result = solved(ROOM, formulate, rules=DOMINATE, profile="bare")
    assert (result.status, result.value) == ("optimal", 4)
    assert len(result.certificate["nodes"]) <= 7
    assert result.own_rows.used and not result.own_rows.undecided
    assert len(lemmas(result, "define")) == 5
    placebots.export(ROOM, "proof.vipr", result=result)
    assert Proof(Path("proof.vipr").read_text()).optimum == 4


def test_odd_cycles_close_each_of_two_pentagons():
    pentagons = board(["o**o#o**o", "**o##**o#", "o**o#o**o"])
    method = f"{ROOT}/examples/odd_cycles.py:{SEARCH}"
    rules = Rules("queen", weights=[[11] * 9, [10] * 9, [10] * 9])
    result = placebots.solve(pentagons, method, rules=rules, profile="bare")
    assert (result.status, result.value, result.own_rows.used) == ("optimal", 42, 2)


def test_the_rows_are_offered_after_another_solver():
    def formulate(lp, x, problem):
        lp += sum(x.values()) >= 5

    result = placebots.solve(board(["ooooo#o"] * 5), (formulate, "highs"), rules=DOMINATE)
    assert (result.status, result.value) == ("optimal", 6)
    assert result.own_rows.proved + result.own_rows.undecided == 1


def test_other_variables_are_substituted_or_named():
    def formulate(lp, x, problem):
        total, free = lp.add_variable("total", 4), lp.add_variable("free", 0, 1)
        lp += total == sum(x.values())
        lp += x[0, 0] <= free

    own = solved(ROOM, formulate, rules=DOMINATE, profile="bare").own_rows
    assert (own.proved, own.used, own.undecided) == (1, 1, 1)
    assert "such as free, which no equality defines" in str(own)


def test_an_equality_that_asks_for_an_even_number_is_not_passed_as_a_definition():
    def formulate(lp, x, problem):
        lp += 2 * lp.add_variable("pairs", cat="Integer") == sum(x.values())

    assert placebots.audit(formulate, on=ROOM).own_rows.undecided == 2


def test_a_refutation_is_short_and_spells_out_a_row_without_a_name():
    def formulate(lp, x, problem):
        lp += sum(x.values()) <= 3

    def far(lp, x, problem):
        lp += x[0, 0] <= 0

    assert "unnamed_1 is the row x_0_0 + x_0_1" in str(solved(ROOM, formulate).own_rows)
    (refutation,) = solved(board(["o#o#o"]), far).own_rows.refutations
    assert refutation.placement == ((0, 0),)


def test_no_row_counts_as_proved_unless_the_verifier_agrees(monkeypatch):
    def too_strong(lp, x, problem):
        lp += sum(x.values()) <= 19, "not_full"

    def careless(pool, row, *rest):
        return prove_or_refute(pool, row._replace(rhs=row.rhs + 1), *rest)

    monkeypatch.setattr("placebots.certify.user_cuts.prove_or_refute", careless)
    run = Problem(ROOM, DOMINATE), resolve((too_strong, SEARCH)), Settings(), Limits()
    with pytest.raises(RuntimeError, match="the verifier rejects our proof of not_full"):
        list(attempt(*run))


def test_a_bare_root_has_the_rows_that_separate_finds_for_relax():
    def formulate(lp, x, problem):
        pass

    def only_for_its_own_lp(lp, x, point, problem):
        if point == pytest.approx(seen, abs=1e-5):
            lp += sum(x.values()) >= 4

    seen = placebots.relax(ROOM, formulate, rules=DOMINATE).x
    formulate.separate = only_for_its_own_lp
    result = solved(ROOM, formulate, rules=DOMINATE, profile="bare")
    assert (result.bound, len(result.certificate["nodes"])) == (4, 1)


def test_the_line_at_fault_is_named_in_a_function_too():
    def formulate(lp, x, problem):
        lp += x[9, 9] <= 1

    line = formulate.__code__.co_firstlineno + 1
    assert f"line {line}: KeyError" in solved(ROOM, formulate).own_rows.failure


def test_a_row_that_needs_a_cell_to_count_is_neither_proved_nor_refuted():
    def formulate(lp, x, problem, watched):
        lp += watched[0, 0] >= x[0, 0]

    own = solved(ROOM, formulate, rules=Rules(goal="cover", budget=1)).own_rows
    assert (own.proved, own.refuted, own.undecided) == (0, (), 1)


FAULTS = {
    "1 / 0": "mine.py, line 4: ZeroDivisionError",
    "import time; time.sleep(1000)": "mine.py, line 4: Stopped: it was still running",
    "while True: lp += sum(x.values()) >= 0": "mine.py, line 4: Stopped: too many rows",
}


@pytest.mark.parametrize("where", ["formulate(lp, x, problem)", "separate(lp, x, point, problem)"])
@pytest.mark.parametrize("fault", FAULTS)
def test_the_search_goes_on_without_code_that_fails(fault, where, monkeypatch):
    monkeypatch.setattr("placebots.formulations.model.MAX_COUNTED_ROWS", 50)
    if "sleep" in fault:
        monkeypatch.setattr("placebots.run.user_cuts.DEFAULT_SECONDS", 0)
    first = "def formulate(lp, x, problem): pass"
    write("mine.py", f"{first}\ndef {where}:\n lp += sum(x.values()) >= 4\n {fault}")
    options = Settings(profile="bare")
    run = Problem(ROOM, DOMINATE), resolve(f"mine.py:{SEARCH}"), options, Limits()
    *_, claim = attempt(*run)
    assert (claim.claimed, len(claim.placement), claim.statistics["own_rows"].used) == (
        "optimal",
        4,
        1,
    )
    assert FAULTS[fault] in claim.statistics["own_rows"].failure


def test_a_formulation_that_dies_leaves_the_first_placement():
    write("mine.py", "import os\ndef formulate(lp, x, problem): os._exit(7)")
    done = cli("solve", "-", "--goal", "guard", "-m", f"mine.py:{SEARCH}", input="ooo\nooo\nooo\n")
    assert "formulate did not return" in done.stderr


def test_every_command_takes_the_method():
    write("mine.py", "def formulate(lp, x, problem):\n    lp += x[0, 0] == 1, 'corner'")
    write("map", "ooo\nooo\nooo\n")
    words = "map", "--goal", "guard", "-m", f"mine.py:{SEARCH}"
    for command in ("solve", "verify", "compare"):
        done = cli(command, *words)
        assert done.exit_code == 0
        assert "corner is refuted by the legal placement" in done.stdout + done.stderr
    (compared,) = objects(cli("compare", *words, "--json").stdout)
    assert compared["own_rows"]["refuted"] == ["corner"]
    assert (compared["bound"], compared["variables"]) == (3, 9)
    steps = str(compared["certificate"])
    assert compared["proof_steps"] == steps.count("{") - 1


def test_audit_on_a_map_refutes_a_row_far_from_any_optimum():
    (floor,) = placebots.generate("rooms", 25, seed=1)

    def formulate(lp, x, problem):
        longest = max(problem.lines, key=len)
        lp += sum(x[cell] for cell in longest) <= len(longest) - 1, "not_full"
        lp += sum(x[cell] for cell in longest) >= 0, "plain"

    found = placebots.audit(formulate, rules=DOMINATE, on=floor)
    assert (found.fault, found.own_rows.refuted, found.own_rows.proved) == (
        "tight",
        ("not_full",),
        1,
    )
    assert set(found.findings[0].cells) <= set(found.placement)


@pytest.mark.parametrize(
    ("row", "code"),
    [("sum(x.values()) >= 2", 0), ("x[0, 0] <= 0", 1), ("1 / 0", 2), ("x[0, 0] <= y", 3)],
)
def test_exit_codes_of_an_audit_on_a_map(row, code):
    write("mine.py", f"def formulate(lp, x, problem):\n y = lp.add_variable('y')\n lp += {row}")
    assert cli("audit", "mine.py", "--goal", "guard", "--on", "-", input="oo\noo").exit_code == code


def test_the_nodes_that_prove_a_row_count():
    result = solved(ROOM, whole_room, rules=DOMINATE, profile="bare")
    (part,) = lemmas(result, "part")
    assert result.nodes >= sum("split" in node for node in part["nodes"]) > 2
    stopped = solved(ROOM, whole_room, rules=DOMINATE, profile="bare", params={"nodes": 0})
    assert (stopped.bound, stopped.own_rows.used, stopped.nodes) == (3, 0, 0)


def test_a_row_that_the_time_limit_interrupts_was_tried(monkeypatch):
    def until_the_end(pool, row, legal, limits, *rest):
        limits.interrupted = True

    monkeypatch.setattr("placebots.certify.user_cuts.prove_or_refute", until_the_end)
    run = Problem(ROOM, DOMINATE), resolve((whole_room, SEARCH)), Settings(profile="bare"), Limits()
    *_, claim = attempt(*run)
    assert "1 row is too hard to decide" in str(claim.statistics["own_rows"])


def test_a_row_that_is_added_twice_is_one():
    def twice(lp, x, point, problem):
        lp += sum(x.values()) >= 4
        lp += sum(x.values()) >= 4

    def formulate(lp, x, problem):
        pass

    formulate.separate = twice
    assert solved(ROOM, formulate, rules=DOMINATE, profile="bare").own_rows.proved == 1


def tied(ties, row):
    """A binary for each line, with these rows for it and its robots, and one for each cell."""

    def formulate(lp, x, problem):
        through = {cell: [] for cell in x}
        for line in problem.lines:
            z = lp.add_variable(f"z_{line.name}", cat="Binary")
            for tie in ties(z, [x[cell] for cell in line]):
                lp += tie
            for cell in line:
                through[cell].append(z)
        for cell in x:
            lp += row(sum(through[cell]), x[cell])

    return placebots.audit(formulate, rules=DOMINATE, on=board("ooo/ooo")).own_rows


@pytest.mark.parametrize(
    ("ties", "row"),
    [
        (lambda z, xs: [z <= sum(xs), *(x <= z for x in xs)], lambda zs, x: zs >= 1 + x),
        (lambda z, xs: [z <= sum(xs), sum(xs) <= 9 * z], lambda zs, x: zs >= 1 + x),
        (lambda z, xs: [z <= sum(xs)], lambda zs, x: zs >= 1 + x),
        (lambda z, xs: [z + sum(xs) >= 1, *(x + z <= 1 for x in xs)], lambda zs, x: zs <= 1 - x),
    ],
)
def test_a_binary_that_inequalities_tie_is_tried_as_an_indicator(ties, row):
    own = tied(ties, row)
    assert (own.proved > 6, own.refuted, own.undecided) == (True, (), 0)


def test_a_guessed_indicator_refutes_a_row_only_if_it_is_forced():
    both = tied(lambda z, xs: [z <= sum(xs), *(x <= z for x in xs)], lambda zs, x: zs >= 2)
    free_to_rise = tied(lambda z, xs: [x <= z for x in xs], lambda zs, x: zs >= 2)
    assert (len(both.refuted), both.undecided) == (6, 0)
    assert (len(free_to_rise.refuted), free_to_rise.undecided) == (0, 6)


@pytest.mark.parametrize("solver", [SEARCH, "highs"])
@pytest.mark.parametrize(("least", "breaks"), [(5, True), (4, False)])
def test_an_answer_that_breaks_a_formulation_points_to_constraints(solver, least, breaks):
    def formulate(lp, x, problem):
        lp += least <= (share := lp.add_variable("share"))
        lp += share <= sum(x.values())

    result = placebots.solve(ROOM, (formulate, solver), rules=DOMINATE)
    assert ("--constraints" in f"{result.reason} {result.own_rows}") == breaks
