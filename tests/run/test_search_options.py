"""The parameters of our own search, its log, and the notes on options that have no effect."""

import math

import pytest

import placebots
from placebots import InputWarning, Rules
from placebots.limits import DEFAULT_SECONDS, Limits
from placebots.model.settings import Settings
from placebots.run.attempt import attempt
from placebots.run.methods import resolve
from support import SAMPLE, board, cli

DOMINATE = Rules("queen", goal="dominate")
OPEN_8 = board(["o" * 8] * 8)


def test_the_log_has_statistics_for_just_what_was_asked_for(capsys):
    params = {"cuts": "halves", "heuristics": "greedy", "nodes": 2}
    method, settings = resolve("branch-and-cut"), Settings(params=params, log=True)
    list(attempt(placebots.Problem(OPEN_8, DOMINATE), method, settings, Limits()))
    lines, table = capsys.readouterr().err.split("name ")
    heading, *rows = [line.split() for line in table.splitlines()]
    assert lines.splitlines()[-1].endswith("nodes 2")
    assert heading == ["calls", "successes", "seconds"]
    assert sorted(name for name, *_ in rows) == ["greedy", "halves"]
    assert all(int(calls) >= max(int(successes), 1) for _, calls, successes, _ in rows)


def test_a_node_limit_gives_one_result_and_no_time_limit():
    def solved(seed):
        result = placebots.solve(OPEN_8, rules=DOMINATE, params={"nodes": 6}, seed=seed)
        assert (result.nodes, result.timed_out, result.params) == (6, False, {"nodes": "6"})
        return result.placement, result.certificate

    assert solved(1) == solved(1)
    assert Limits().for_search(max_nodes=6).deadline == math.inf
    assert Limits().for_search().seconds_left <= DEFAULT_SECONDS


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
        ("blocks:branch-and-cut", DOMINATE, {"threads": 2}, "threads has no effect"),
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
