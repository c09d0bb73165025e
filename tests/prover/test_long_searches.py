"""A search that is cut into slices, or shared out, proves what one plain run does."""

import pickle
from concurrent.futures import Executor, Future
from contextlib import nullcontext
from dataclasses import replace

import pytest

import oracle
import placebots
from placebots import InputWarning, Problem, Rules
from placebots.prover import anytime, helpers, prove
from placebots.prover.request import Request
from placebots.search import sharing, whole
from placebots.search.crew import Crew
from placebots.search.parameters import Parameters
from placebots.values.claim import Claim, Proof
from placebots.verifier import decide
from support import SAMPLE, any_problem, board, cli

DOMINATE = Rules("queen", goal="dominate")
OPEN_8 = board(["o" * 8] * 8)  # five queens dominate it, as has been known since 1862
TWO_ROOMS = board(["o" * 8 + "#" + "o" * 8] * 8)
PLAIN = Parameters(cuts=frozenset(), heuristics=frozenset(["greedy"]))


def run(problem, start=None, **request):
    """The verdict on a search in this process, and its last standing."""
    if start is not None:
        request |= {"placement": start.placement, "earlier": start.certificate}
        request |= {"earlier_bound": start.bound}
    certificate = None
    for standing in prove(problem, Request(**request)):
        certificate = standing.proof.certificate or certificate
    claim = Claim(placement=standing.proof.rival)
    proof = Proof(certificate)
    return decide(problem.board, problem.rules, claim, lambda _: proof, earlier=start), standing


def in_slices(problem, parameters):
    verdict, nodes = None, []
    while verdict is None or verdict.status in ("feasible", "unknown"):
        verdict, standing = run(problem, verdict, parameters=parameters)
        nodes.append(standing.nodes)
        assert len(nodes) < 60, "the slices add nothing to each other"
    return verdict, nodes


@pytest.mark.parametrize(("on", "optimum"), [(OPEN_8, 5), (TWO_ROOMS, 10)], ids=["one", "two"])
@pytest.mark.parametrize("parameters", [PLAIN, Parameters()], ids=["plain", "default"])
def test_slices_finish_what_no_one_of_them_could(on, optimum, parameters):
    problem = Problem(on, DOMINATE)
    _, alone = run(problem, parameters=parameters)
    verdict, nodes = in_slices(problem, replace(parameters, nodes=alone.nodes // 4 + 2))
    assert (verdict.status, verdict.value) == ("optimal", optimum)
    assert len(nodes) > 1
    assert sum(nodes) < 3 * alone.nodes


def test_slices_under_any_rules_against_exhaustive_search():
    resumed = 0
    for seed in range(150):
        rows, rules = any_problem(seed)
        problem = Problem(board(rows), Rules(**rules))
        verdict, nodes = in_slices(problem, Parameters(bare=True, nodes=2))
        assert verdict.value == oracle.optimum(rows, **rules), (rows, rules)
        assert verdict.status in ("optimal", "infeasible")
        resumed += len(nodes) > 1
    assert resumed


class Elsewhere(Executor):
    """Runs each task at once on a copy, as a helper would. `fate` may change what comes back."""

    def __init__(self, fate=lambda number, report: report):
        self.fate = fate
        self.reports = 0

    def submit(self, task, argument):
        future = Future()
        report = pickle.loads(pickle.dumps(task(pickle.loads(pickle.dumps(argument)))))
        try:
            if isinstance(report, sharing.Report):
                self.reports += 1
                report = self.fate(self.reports, report)
            future.set_result(report)
        except OSError as error:
            future.set_exception(error)
        return future


@pytest.fixture
def shared(monkeypatch):
    """Tasks of no time at all, which end with their first split."""

    def share(executor):
        crew = Crew(executor, lambda: 3, 0.0)
        monkeypatch.setattr(helpers, "crew_for", lambda *_: nullcontext(crew))
        monkeypatch.setattr(sharing, "FIRST_SHARED", 0)
        monkeypatch.setattr(whole, "FIRST_SHARED", 0)
        return executor

    return share


@pytest.mark.parametrize(("on", "optimum"), [(OPEN_8, 5), (TWO_ROOMS, 10)], ids=["one", "two"])
def test_the_subtrees_of_helpers_make_one_proof(shared, on, optimum):
    executor = shared(Elsewhere())
    verdict, _ = run(Problem(on, DOMINATE), threads=4)
    assert (verdict.status, verdict.value) == ("optimal", optimum)
    assert executor.reports > 3


@pytest.mark.parametrize("period", [1, 2], ids=["all", "some"])
def test_the_leaves_of_a_lost_task_are_not_lost(shared, period):
    def lose(number, report):
        if number % period == 0:
            raise OSError("the worker has gone")
        return report

    executor = shared(Elsewhere(lose))
    verdict, _ = run(Problem(OPEN_8, DOMINATE), threads=4)
    assert (verdict.status, verdict.value, executor.reports > 1) == ("optimal", 5, True)


def test_a_helper_that_lies_proves_nothing(shared):
    def lie(_, report):
        closed = [
            [tree[0]._replace(fork=None, leaf=tree[0].leaf._replace(bound=-99))]
            for tree in report.subtrees
        ]
        return report._replace(subtrees=closed)

    shared(Elsewhere(lie))
    verdict, standing = run(Problem(OPEN_8, DOMINATE), threads=4)
    assert standing.finished
    assert (verdict.status, verdict.bound < 5) == ("feasible", True)


def test_a_search_stops_before_its_proof_is_too_large(monkeypatch, capsys):
    monkeypatch.setattr(anytime, "MAX_SIZE", 100)
    verdict, _ = run(Problem(board(["o" * 14] * 14), DOMINATE))
    assert verdict.status == "feasible"
    assert "stops with what it has" in capsys.readouterr().err


def test_a_node_limit_gives_one_result_and_no_time_limit():
    def solved(seed):
        result = placebots.solve(OPEN_8, rules=DOMINATE, params={"nodes": 6}, seed=seed)
        assert (result.nodes, result.timed_out, result.params) == (6, False, {"nodes": "6"})
        return result.placement, result.certificate

    assert solved(1) == solved(1)
    method = placebots.solving.catalog.resolve("branch-and-cut")
    options, clock = placebots.solving.options.Options(), placebots.solving.options.Clock(None)
    from placebots.solving.searching import request_for

    assert request_for(replace(method, params=(("nodes", "6"),)), options, clock).deadline > 1e300


@pytest.mark.parametrize(
    ("param", "message"),
    [
        ("cuts=clique", "unknown family of cuts 'clique'; choose from cliques"),
        ("cuts=off,cliques", "say off, alone"),
        ("heuristics=on", "unknown heuristic 'on'"),
        ("nodes=-1", "nodes must be a whole number"),
        ("node=3", "has no parameter 'node'"),
    ],
)
def test_a_bad_parameter_of_the_search_is_refused(param, message):
    ran = cli("solve", SAMPLE, "--piece", "queen", "--param", param)
    assert (ran.exit_code, ran.stdout) == (2, "")
    assert message in ran.stderr


@pytest.mark.parametrize(
    ("method", "rules", "option", "note"),
    [
        (None, Rules(), {"threads": 2}, "threads has no effect on matching"),
        (None, Rules(), {"profile": "bare"}, "bare has no effect on matching"),
        ("branch-and-cut", Rules(), {"params": {"cuts": "off"}}, "needs no search"),
        (None, DOMINATE, {"profile": "tuned"}, "tuned has no effect on branch-and-cut"),
        ("blocks:highs", Rules(), {"scheduler": "nowhere"}, "scheduler has no effect"),
    ],
)
def test_an_option_with_no_effect_gets_a_note(method, rules, option, note):
    with pytest.warns(InputWarning, match=note):
        assert placebots.solve(board("oo"), method, rules=rules, **option).proved


def test_beside_a_solver_the_search_takes_what_it_knows():
    params = {"cuts": "off", "maxNodes": 9}
    with pytest.warns(InputWarning, match="maxNodes=9 has no effect on branch-and-cut"):
        both = placebots.verify(
            board("oo"), ["blocks:cbc", "branch-and-cut"], rules=DOMINATE, params=params
        )
    assert [list(each.params) for each in both.results] == [["cuts", "maxNodes"], ["cuts"]]
