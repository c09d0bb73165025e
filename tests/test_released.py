"""The arguments, options and fields that the manual shows. A release may add to them."""

import inspect
import json

import pytest
import typer

import placebots
from placebots import Board, Problem, Rules
from placebots_cli.main import app
from support import FIRST, SAMPLE, board, cli, objects, program

RUN = "rules=None, time_limit=None, seed=None, threads=1"
SIGNATURES = {
    "Agreement": "results",
    "Board": "rows, cols, cells",
    "Problem": "board, rules",
    "Rules": "piece='rook', reach=None, per_block=1, weights=None, goal='most'",
    "Result": "*, board, rules, method, status, claimed, value=None, bound=None, reason=None",
    "bench": "study, out, *, jobs=1, scheduler=None, retry=False",
    "check": "board, answer, *, rules=None, time_limit=None",
    "compare": "board, methods=None, *, rules=None, time_limit=10.0, profile='default', "
    "seed=None, threads=1",
    "explain": "board, *, rules=None, time_limit=None",
    "export": "board, path, formulation='blocks', *, rules=None",
    "generate": "family, rows=10, cols=None, *, count=1, seed=0, walls=None, grass=None",
    "load_runs": "folder, *, superseded=False",
    "methods": "",
    "read": "path, format='zoj1654', symbols=None",
    "report": "folder, *, shift=0.01",
    "solve": f"board, method=None, *, {RUN}",
    "stress": "command, *, format='zoj1654', symbols=None, seed=0, budget_seconds=12.0, "
    "time_limit=5.0, progress=print",
    "verify": f"board, methods=None, *, {RUN}",
}

READING = "--format --symbols"
RULES = f"{READING} --piece --reach --per-block --weights --goal"
RUNNING = "--method -m --json --time-limit --seed --threads"
OPTIONS = {
    "verify": f"{RULES} {RUNNING} --expect",
    "solve": f"{RULES} {RUNNING} --show",
    "check": f"{RULES} --json --time-limit",
    "explain": f"{RULES} --case --out --json --time-limit",
    "compare": f"{RULES} {RUNNING} --profile --csv",
    "export": f"{RULES} --out --case --formulation",
    "generate": f"{READING} --rows --cols --count --seed --walls --grass",
    "bench": "--out --jobs --scheduler --retry",
    "report": "--shift",
    "stress": f"{READING} --seed --out --budget-seconds --time-limit --json",
    "methods": "--json",
}

RESULT = (
    "schema case board rules method status claimed value bound reason timed_out placement better "
    "certificate seconds"
)
MODEL = "variables constraints nonzeros lp_bound lp_gap solver_bound nodes"
FIELDS = {
    "solve": RESULT,
    "compare": f"{RESULT} {MODEL}",
    "explain": f"{RESULT} blocks paths usage",
    "verify": "schema file case agree value results",
}


@pytest.mark.parametrize("name", SIGNATURES)
def test_arguments_keep_their_names_places_and_defaults(name):
    released = inspect.signature(eval(f"lambda {SIGNATURES[name]}: None")).parameters
    now = inspect.signature(getattr(placebots, name)).parameters
    for place, (argument, old) in enumerate(released.items()):
        assert now[argument].kind == old.kind
        if old.kind != old.KEYWORD_ONLY:
            assert list(now)[place] == argument
        if not callable(old.default):
            assert now[argument].default == old.default
    for argument in now.keys() - released.keys():
        assert now[argument].default is not inspect.Parameter.empty


@pytest.mark.parametrize("command", OPTIONS)
def test_commands_keep_their_options(command):
    parameters = typer.main.get_command(app).commands[command].params
    assert set(OPTIONS[command].split()) <= {name for each in parameters for name in each.opts}


@pytest.mark.parametrize("command", FIELDS)
def test_json_keeps_its_fields(command):
    assert set(FIELDS[command].split()) <= objects(cli(command, SAMPLE, "--json").stdout)[0].keys()


def test_other_outputs_keep_their_fields():
    (listed, *_) = objects(cli("methods", "--json").stdout)
    assert {"schema", "method", "available", "version"} <= listed.keys()
    ran = cli("stress", "--json", "--budget-seconds", 0.1, program("mute", ""))
    (stressed,) = objects(ran.stdout)
    assert {"schema", "seed", "failure", "inputs", "cases", "complete"} <= stressed.keys()
    failure = {"kind", "reason", "input", "expected", "actual", "stderr", "minimal"}
    assert failure <= stressed["failure"].keys()
    heading = cli("compare", SAMPLE, "--csv", "-m", "kuhn").stdout.splitlines()[0]
    assert set(f"case method {MODEL} value bound status".split()) <= set(heading.split(","))


def test_a_result_holds_plain_python_values():
    result = placebots.solve(board("oo/o*"))
    assert repr((result.status, result.claimed)) == "('optimal', 'optimal')"
    assert (result.value, result.bound, result.placement) == (2, 2, ((0, 1), (1, 0)))
    assert (result.better, result.reason, result.timed_out) == (None, None, False)
    assert set(result.seconds) == {"build", "solve", "verify"}
    assert type(result.certificate) is dict
    assert set(result.certificate) == {"kind", "row", "column"}
    assert repr(json.loads(json.dumps(result.to_dict()))) == repr(result.to_dict())


def test_weights_are_proved_by_prices():
    result = placebots.solve(board("oo/o*"), rules=Rules(weights=[[5, 2], [2, 0]]))
    assert result.certificate["kind"] == "prices"
    assert set(result.certificate) == {"kind", "denominator", "rows", "prices"}


def test_a_board_and_its_rules():
    digest = "4a127d60124514d6daa1d41203007e5d46ccedf583c43d8f18380a265af0b62e"
    assert board(FIRST).sha256 == digest
    small = Board.parse("Ro\n#*", "zoj1654", None)
    assert (small.rows, small.cols, small.cells, small.pins) == (2, 2, b"Ro#*", ((0, 0),))
    assert (str(small), repr(small)) == ("Ro\n#*", r"Board.parse('Ro\n#*')")
    rules = Rules("queen", 2, goal="guard")
    assert rules.to_dict() == {"piece": "queen", "reach": 2, "goal": "guard"}
    assert (str(rules), str(Rules())) == ("piece queen, reach 2, goal guard", "plain rules")


def test_a_problem_lists_its_parts():
    problem = Problem(board("oo*/o#o"), Rules("queen"))
    assert problem.cells == ((0, 0), (0, 1), (1, 0), (1, 2))
    blocks = {block.name: block for block in problem.blocks}
    assert " ".join(sorted(blocks)) == (
        "antidiagonal_0_0 antidiagonal_0_1 antidiagonal_1_2 column_0_0 column_0_1 column_1_2 "
        "diagonal_0_0 diagonal_0_1 diagonal_1_0 row_0_0 row_1_0 row_1_2"
    )
    assert (blocks["row_0_0"], blocks["row_0_0"].direction) == (((0, 0), (0, 1)), "row")
    pairs = [((0, 0), (0, 1)), ((0, 0), (1, 0)), ((0, 1), (1, 0)), ((0, 1), (1, 2))]
    assert sorted(problem.pairs) == pairs
    assert sorted(problem.conflicts[0, 1]) == [(0, 0), (1, 0), (1, 2)]
    assert problem.weights == dict.fromkeys(problem.cells, 1)
