"""A solver's parameters and log from the commands, and what a user's algorithm may claim."""

import pytest

import placebots
from placebots import Answer, InputError, Rules
from support import ROOT, SAMPLE, board, cli, objects, spawn

OPEN_8 = ROOT / "instances" / "teaching" / "open-8.txt"


def test_a_parameter_takes_effect_and_is_recorded():
    words = ["-m", "big-m:cbc", "--profile", "bare", "--param", "maxNodes=3", "--json"]
    (row,) = objects(cli("compare", OPEN_8, *words).stdout)
    assert row["params"] == {"maxNodes": "3"}
    assert row["claimed"] != "optimal"
    assert (row["timed_out"], row["lp_bound"]) == (False, 32)
    assert objects(cli("solve", OPEN_8, *words).stdout)[0]["params"] == {"maxNodes": "3"}


def test_a_prefix_sends_a_parameter_to_one_solver():
    params = {"cbc:cuts": "off", "cpsat:log_search_progress": False}
    methods = ["blocks:cbc", "blocks:cpsat", "matching"]
    results = placebots.verify(board("oo"), methods, params=params).results
    assert [each.params for each in results] == [
        {"cuts": "off"},
        {"log_search_progress": "false"},
        {},
    ]


@pytest.mark.parametrize("command", ["solve", "verify", "compare"])
@pytest.mark.parametrize(
    ("method", "param", "message"),
    [
        ("blocks:cbc", "maxNodez=3", "cbc has no parameter 'maxNodez'"),
        ("blocks:cbc", "cuts", "takes NAME=VALUE"),
        ("blocks:cbc", "scip:limits/nodes=1", "a solver that blocks:cbc does not use"),
        ("matching", "cuts=off", "matching uses none"),
    ],
)
def test_a_bad_parameter_stops_the_command_first(command, method, param, message):
    ran = cli(command, SAMPLE, "-m", method, "--param", param)
    assert (ran.exit_code, ran.stdout) == (2, "")
    assert message in ran.stderr


def test_params_must_be_a_dict():
    with pytest.raises(InputError, match="must be a dict"):
        placebots.solve(board("o"), "blocks:cbc", params=["cuts=off"])


def test_the_log_goes_to_standard_error():
    output, errors = spawn("solve", SAMPLE, "-m", "blocks:cbc", "--log").communicate()
    assert output == "Case :1\n3\nCase :2\n5\n"
    assert errors.count("Result - Optimal solution found") == 2


@pytest.mark.parametrize(
    ("answer", "status", "claimed"),
    [
        (Answer([(0, 0)]), "feasible", "feasible"),
        (Answer([(0, 0), (0, 2)]), "optimal", "feasible"),
        (Answer([(0, 0)], "optimal"), "invalid", "optimal"),
        (Answer([(0, 1)]), "invalid", "feasible"),
        (Answer(None), "unknown", "unknown"),
        (Answer([], "infeasible"), "invalid", "infeasible"),
    ],
)
def test_an_answer_is_held_to_its_own_claim(answer, status, claimed):
    result = placebots.solve(board("o#o"), lambda _: answer)
    assert (result.status, result.claimed) == (status, claimed)


def test_an_algorithm_gets_the_options_and_reports_its_figures():
    def place(problem):
        return Answer(
            iter(problem.cells), bound=problem.time_limit, nodes=problem.seed + problem.threads
        )

    result = placebots.solve(board("o"), place, time_limit=7.5, seed=10)
    assert (result.status, result.bound, result.solver_bound, result.nodes) == (
        "optimal",
        1,
        7.5,
        11,
    )


def test_a_true_claim_of_infeasibility_is_proved():
    rules = Rules(goal="guard", budget=0)
    assert placebots.solve(board("o"), lambda _: Answer(None, "infeasible"), rules=rules).proved


def test_a_misspelt_claim_is_the_users_error():
    result = placebots.solve(board("o"), lambda _: Answer([], "optimum"))
    assert result.status == "error"
    assert "unknown claim 'optimum'" in result.reason


@pytest.mark.parametrize("command", ["solve", "export"])
def test_what_a_formulation_may_not_do_is_named(command):
    def new_objective(lp, x, problem):
        lp.setObjective(2 * x[0, 0])

    def sos(lp, x, problem):
        lp.sos1[0] = {x[0, 0]: 1, x[0, 1]: 2}

    def complaint(formulate):
        if command == "solve":
            return placebots.solve(board("oo"), formulate).reason
        with pytest.raises(InputError) as raised:
            placebots.export(board("oo"), "model.lp", formulate)
        return str(raised.value)

    assert "changed the objective, which must stay" in complaint(new_objective)
    assert "SOS set" in complaint(sos)
