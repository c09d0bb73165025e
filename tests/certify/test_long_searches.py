"""A search that is cut into slices, or shared out, proves what one plain run does."""

import json
import pickle
import signal
import subprocess
import sys
from concurrent.futures import Future
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import oracle
import placebots
from placebots import Problem, Rules
from placebots.certify import certificate as writing
from placebots.certify import search, sensor_rows
from placebots.certify.certificate import system_of
from placebots.certify.enumeration import enumerate_placements
from placebots.limits import Limits
from placebots.mip import parallel
from placebots.mip.incumbent import Incumbent
from placebots.mip.parameters import TREE, Parameters
from placebots.mip.separators import SEPARATORS
from placebots.mip.tree import Tree
from placebots.model.settings import Settings
from placebots.problem.rows import Program
from placebots.verifier import NOTHING, check_count, facts, reading
from support import any_problem, any_watching_problem, board, eventually, searched

DOMINATE = Rules("queen", goal="dominate")
OPEN_7 = board(["o" * 7] * 7)  # four queens dominate it (OEIS A075458)
TWO_ROOMS = board(["o" * 7 + "#" + "o" * 7] * 7)
ROOMS = pytest.mark.parametrize(("on", "optimum"), [(OPEN_7, 4), (TWO_ROOMS, 8)], ids=["1", "2"])
searched_with_workers = partial(searched, scheduler="stood in for by `shared`")
PLAIN = Parameters(cuts=frozenset())


def in_slices(problem, **params):
    verdict, nodes = NOTHING, []
    while not verdict.proved:
        verdict, _, limits = searched(problem, verdict, **params)
        nodes.append(limits.nodes)
        assert len(nodes) < 30, "the slices add nothing to each other"
    return verdict, nodes


@ROOMS
def test_slices_finish_what_no_one_of_them_could(on, optimum):
    problem = Problem(on, DOMINATE)
    by_lp = {"cuts": "halves", "backtracking": "off"}
    *_, alone = searched(problem, **by_lp)
    verdict, nodes = in_slices(problem, **by_lp, nodes=alone.nodes // 4 + 2)
    assert (verdict.status, verdict.value) == ("optimal", optimum)
    assert len(nodes) > 1
    assert sum(nodes) < 3 * alone.nodes


def test_a_room_of_small_weights_beside_one_of_huge_ones():
    rows, weights = ["oo#oo", "oo#oo"], [[0, 0, 0, 1e-9, 7e14], [0, 1e-9, 0, 3e14, 1]]
    rules = {"piece": "king", "goal": "guard", "weights": weights}
    verdict = searched(Problem(board(rows), Rules(**rules)), bare=True)[0]
    assert (verdict.status, verdict.value) == ("optimal", oracle.optimum(rows, **rules))


def test_slices_under_any_rules_against_exhaustive_search():
    resumed = 0
    for seed in range(50):
        for rows, rules in (any_problem(seed), any_watching_problem(seed)):
            problem = Problem(board(rows), Rules(**rules))
            verdict, nodes = in_slices(problem, bare=True, nodes=2)
            assert verdict.value == oracle.optimum(rows, **rules), (rows, rules)
            assert verdict.status in ("optimal", "infeasible")
            resumed += len(nodes) > 1
    assert resumed


def test_a_formulation_with_indicators_goes_on_from_its_own_tree():
    def formulate(lp, x, problem):
        for row in range(7):
            placebots.indicator(lp, sum(x[row, col] for col in range(7)))

    method = (formulate, "branch-and-cut")
    result, params = None, {"cuts": "off", "nodes": 12, "symmetry": "off"}
    for slices in range(20):  # noqa: B007
        result = placebots.solve(OPEN_7, method, rules=DOMINATE, params=params, resume=result)
        if result.proved:
            break
    assert (result.status, result.value, slices > 0) == ("optimal", 4, True)


class Elsewhere:
    """Runs each task at once on a copy, as a worker would. `fate` settles a tree's future."""

    def __init__(self, fate):
        self.fate = fate
        self.tasks = []

    def submit(self, task, argument):
        future = Future()
        report = pickle.loads(pickle.dumps(task(pickle.loads(pickle.dumps(argument)))))
        if task is parallel.run_task:
            self.tasks.append((argument, report))
            self.fate(future, report, len(self.tasks))
        else:
            future.set_result(report)
        return future


def tune(monkeypatch, **changes):
    monkeypatch.setattr(parallel, "PARALLEL", parallel.PARALLEL._replace(**changes))


@pytest.fixture
def at_once(monkeypatch):
    tune(monkeypatch, ramp_up_work=0)


@pytest.fixture
def shared(monkeypatch, at_once):
    """Three workers. A task of no seconds ends with its first split."""

    def share(fate=lambda future, report, _: future.set_result(report), seconds=0):
        elsewhere = Elsewhere(fate)
        tune(monkeypatch, max_overrun=1e9)
        monkeypatch.setattr(
            parallel,
            "start_workers",
            lambda *_: nullcontext(parallel.Workers(elsewhere.submit, lambda: 3, seconds)),
        )
        return elsewhere.tasks

    return share


@ROOMS
def test_the_subtrees_of_workers_make_one_proof(shared, on, optimum):
    tasks = shared()
    verdict, *_ = searched_with_workers(Problem(on, DOMINATE), backtracking="off")
    assert (verdict.status, verdict.value) == ("optimal", optimum)
    paths = [path for task, _ in tasks for path, _ in task.leaves]
    assert any(paths)
    assert ([] in paths) == (on is TWO_ROOMS)  # the root of the other room


def test_workers_find_the_missing_rows_of_sensors(shared, monkeypatch):
    monkeypatch.setattr(sensor_rows, "MOST_NONZEROS", 1)
    tasks = shared()
    rules = Rules("sensor", reach=1, goal="dominate")
    verdict, *_ = searched_with_workers(Problem(board(["o" * 6] * 6), rules), cuts="off")
    assert (verdict.status, verdict.value) == ("optimal", 10)  # OEIS A104519
    assert any(report.limits.tallies["sight"].calls for _, report in tasks)


def lose_all(future, report, number):
    future.set_exception(OSError("the worker has gone"))


def lose_some(future, report, number):
    future.set_result(report) if number % 2 else lose_all(future, report, number)


def hang_first(future, report, number):
    if number > 1:
        future.set_result(report)


@pytest.mark.parametrize("fate", [lose_all, lose_some, hang_first])
def test_the_leaves_of_a_lost_task_are_not_lost(shared, monkeypatch, capsys, fate):
    tune(monkeypatch, patience=0.05)
    tasks = shared(fate)
    verdict, *_ = searched_with_workers(Problem(OPEN_7, DOMINATE), cuts="off")
    assert (verdict.status, verdict.value, len(tasks) > 1) == ("optimal", 4, True)
    assert (parallel.ALONE in capsys.readouterr().err) == (fate is lose_all)


def test_a_worker_that_lies_proves_nothing(shared):
    def lie(future, report, _):
        closed = [
            [top._replace(branch=None, leaf=top.leaf._replace(bound=-99))]
            for top, *_ in report.subtrees
        ]
        future.set_result(report._replace(subtrees=closed))

    shared(lie)
    verdict, claim, _ = searched_with_workers(Problem(OPEN_7, DOMINATE), cuts="off")
    assert claim.is_final
    assert (verdict.status, verdict.bound < 4) == ("feasible", True)


@pytest.mark.parametrize(
    ("side", "rules", "is_optimal", "expected"),
    [(8, Rules("queen"), True, 92), (3, Rules(), False, 34)],  # OEIS A000170 and A002720
)
def test_workers_share_a_count(shared, side, rules, is_optimal, expected):
    tasks = shared(seconds=9 * is_optimal)  # ends come only after a few placements
    problem = Problem(board(["o" * side] * side), rules)
    best = searched_with_workers(problem)[0].placement if is_optimal else None
    tasks.clear()
    settings = Settings(threads=4, params={"backtracking": "off"})
    reports = list(enumerate_placements(problem, settings, Limits(), best, 100))
    listed = [placement for found in reports for placement in found.placements]
    assert len(listed) == expected
    assert any(report.cuts.origins for _, report in tasks)
    if is_optimal:
        assert check_count(problem.board, rules, listed, reports[-1].certificate).proved


def test_a_real_cluster_whose_workers_come_late_and_leave(at_once, capsys):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=0, threads_per_worker=1, processes=False, **options
    ) as cluster:
        with parallel.start_workers(1, cluster.scheduler_address) as waiting:
            assert waiting.slots == 0
            cluster.scale(2)
            eventually(lambda: waiting.slots == 2)
        assert parallel.NO_WORKERS in capsys.readouterr().err

        def watch(claim):
            if claim.statistics["nodes"]:
                cluster.scale(1)

        problem = Problem(TWO_ROOMS, DOMINATE)
        verdict, *_ = searched(problem, watch=watch, scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0
    assert (verdict.status, verdict.value) == ("optimal", 8)


def test_idle_cuts_leave_the_pool(monkeypatch):
    monkeypatch.setattr("placebots.mip.tree.TREE", TREE._replace(max_idle_terms=0))
    system = system_of(Program(Problem(board(["o" * 10] * 10), Rules("queen", wrap=True))))
    limits = Limits(max_nodes=60)
    tree = Tree(Incumbent(system, PLAIN, limits, 0), SEPARATORS, limits)
    while tree.can_continue:
        tree.step()
    assert 0 < tree.pool.matrix.nnz - system.matrix.nnz < tree.pool.terms_of_cuts


def test_a_cut_that_has_left_the_pool_still_serves_the_proof(monkeypatch):
    def after_retiring_all(program, state):
        for pool in (each.proof.pool for each in state.components):
            pool.retire(np.arange(pool.model_rows, len(pool.rhs)))
        return writing.certificate_of(program, state)

    monkeypatch.setattr(search, "certificate_of", after_retiring_all)
    problem = Problem(placebots.generate("rooms", 16)[0], Rules(goal="guard"))
    verdict, claim, _ = searched(problem, cuts="rectangles", nodes=2)
    assert "rectangles" in [getattr(each, "family", "") for each in verdict.certificate.lemmas]
    assert verdict.bound == claim.progress.bound


def test_the_size_that_is_shown_is_about_that_of_the_certificate():
    verdict, claim, _ = searched(Problem(OPEN_7, DOMINATE), cuts="off", nodes=20)
    lists = [
        getattr(node, name, ())
        for node in verdict.certificate.nodes
        for name in ("form", "prices", "assumed")
    ]
    assert 0.9 < claim.progress.proof_size / sum(map(len, lists)) < 2


def test_a_search_stops_before_its_proof_is_too_large(monkeypatch, capsys):
    assert min(TREE.terms_per_step * reading.MAX_STEPS, facts.MAX_TERMS) > writing.MAX_SIZE
    monkeypatch.setattr(writing, "MAX_SIZE", 100)
    verdict, *_ = searched(Problem(board(["o" * 14] * 14), DOMINATE))
    assert verdict.status == "feasible"
    assert writing.TOO_LARGE in capsys.readouterr().err
    *_, last = enumerate_placements(Problem(OPEN_7, Rules()), Settings(), Limits(), None, 1_000_000)
    assert (last.certificate, last.reason) == (None, writing.TOO_LARGE)


def test_a_search_on_one_thread_does_not_import_the_parallel_search():
    script = """import sys, placebots
from placebots.certify import enumeration, prove
from placebots.jit import interpreting
from placebots.limits import Limits
from placebots.model.settings import Settings
problem = placebots.Problem(placebots.Board.parse("oo*\\nooo"), placebots.Rules("queen"))
with interpreting():
    *_, last = prove(problem, Settings(profile="bare"), Limits())
print(last.claimed, *(name in sys.modules for name in ("placebots.mip.parallel", "numba")))"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"optimal False False\n"


def test_a_frozen_scheduler_leaves_no_slot_and_holds_nothing_up(monkeypatch, capsys):
    pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "PARALLEL", parallel.PARALLEL._replace(scheduler_patience=0.3))
    words = [
        "scheduler",
        "--host",
        "127.0.0.1",
        "--port",
        "0",
        "--no-dashboard",
        "--scheduler-file",
        "at.json",
    ]
    words += ["--dashboard-address", "127.0.0.1:0"]
    scheduler = subprocess.Popen([sys.executable, "-m", "dask", *words], stderr=subprocess.DEVNULL)
    try:
        text = eventually(lambda: Path("at.json").exists() and Path("at.json").read_text())
        with parallel.start_workers(1, json.loads(text)["address"]) as workers:
            scheduler.send_signal(signal.SIGSTOP)
            eventually(lambda: "does not answer" in capsys.readouterr().err)
            assert workers.slots == 0
    finally:
        scheduler.kill()
        scheduler.wait()
