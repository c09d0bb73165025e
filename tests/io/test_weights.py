import pickle
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import placebots
from placebots import Rules
from placebots.io.weights import rules_for
from placebots_cli import options
from support import board, cli, write


@pytest.mark.parametrize(
    "text",
    [
        "1.5 0 -2\n3 4 x\n",
        "\ufeff1.5,,-2\r\n3,4,\r\n",
        "1,5;;-2\n3;4;#\n",
        "Weights\n2 3\n1.5\t\t-2\n3\t4\t\n",
        '"1,5",,-2\n3,4,\n',
        "Report\nExported,31 December 2026\n2026-12-31\n,,\nRows,2\nA,B,C\n1.5,,-2\n3,4,\n",
    ],
)
def test_weights_as_people_save_them(text):
    ran = cli("solve", write("map", "o*o\noo#"), "--weights", write("weights", text))
    assert ran.stdout == "Case :1\n5.5\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n", "line 1: 1 row of weights"),
        ("1 2\n3\n", "line 2: the row has 1 weight"),
        ("1 2\n3 nan\n", "line 2: the weight in column 2 is 'nan'"),
        ("1,000;2\n3;4\n", "decimal or thousands"),
        ("1.200;950\n3;4\n", "write 1.2000 or 1200"),
        (",5,\n1,2,\n", "line 1: the weight in column 1 is empty"),
        ("1e40 2\n3 4\n", "weights: the weight of open cell (0, 0) must be 0, or a number"),
        ("0.3000000000000000000004 2\n3 4\n", "at most 17 digits"),
    ],
)
def test_bad_weights(text, message):
    ran = cli("solve", write("map", "oo\noo"), "--weights", write("weights", text))
    assert (ran.exit_code, ran.stdout) == (2, "")
    assert message in ran.stderr


@pytest.mark.parametrize(
    ("maps", "text", "values"),
    [
        ("#o\noo", ",5,\n1,2,\n", ["6"]),
        ("o#\noo", ",5,\n,3,4\n", ["9"]),
        ("oo", "1.200;0.5\n", ["1.2"]),
        ("oo\n##", '"1","2"\n"",""\n', ["2"]),
        ("oo\noo", "2,2\n50,60\n,\n", ["62"]),
        ("2\n1 2\noo\n1 2\no#", "3,4\n", ["4", "3"]),
        ("2\n1 2\noo\n1 2\no#", "3,4\n,\n5,6\n", ["4", "5"]),
    ],
)
def test_padding_is_told_from_the_table(maps, text, values):
    ran = cli("solve", write("map", maps), "--weights", write("weights", text))
    assert ran.stdout.splitlines()[1::2] == values


@pytest.mark.parametrize(
    ("maps", "text", "message"),
    [
        ("oo\n##", "2,2\n50,60\n,\n", "line 3: this empty row"),
        ("2\n2 2\noo\n##\n2 2\noo\n##", "3,2\n,\n70,80\n,\n", "line 2: this empty row"),
        ("#o#", ",1,2,\n", "line 1: the first column may be"),
        ("ooo\nooo\n***", "0,1,2\n1.5,2,12\n4,5.25,6\n,,\n", "line 1: this row may be a heading"),
        ("ooo\nooo\n***", "1,2,3\n1.5,2,12\n4,5.25,6\n,,\n,,\n", "the empty row on line 4"),
        ("oo\n##\noo", "0;1\n5;6\n;\n7;8\n", "line 1: this row may be a heading"),
        ("##\noo\n##", "A,B\nx,x\n5,6\n,\n", "line 1: this row may be a heading"),
        ("oo#\noo#", "0,5,6,\n1,7,8,\n", "line 1: the first column may be"),
        ("oo\noo", "1 2\n3 4\n5 6\n", "3 rows of weights, but the map has 2"),
        ("#oo", "wall,1,2\nwall,3,4\nwall,5,6\n", "3 rows of weights, but the map has 1"),
        ("##\noo", "Title\nx,x\n5,6\n7,8\n", "4 rows of weights, but the map has 2"),
        ("#o\noo", "nan 2\n3 4\n5 6\n", "3 rows of weights, but the map has 2"),
    ],
)
def test_a_table_that_might_be_misread_is_refused(maps, text, message):
    ran = cli("solve", write("map", maps), "--weights", write("weights", text))
    assert (ran.exit_code, ran.stdout) == (2, "")
    assert message in ran.stderr


@pytest.mark.parametrize(
    "settings",
    [{}, {"sep": "\t"}, {"index": False, "na_rep": "nan"}, {"index": False, "header": False}],
)
def test_weights_saved_by_pandas(settings):
    pd.DataFrame([[1.5, 2, 12], [4, 5.25, 6], [None] * 3]).to_csv("weights", **settings)
    ran = cli("solve", write("map", "ooo\nooo\n***"), "--weights", "weights")
    assert ran.stdout == "Case :1\n17.25\n"


@pytest.mark.parametrize("heading", ["0,1", "A,B", "V1,V2", "Weights\n0,1"])
def test_a_heading_above_a_whole_table(heading):
    weights = write("weights", f"{heading}\n1,7\n3,4\n")
    assert cli("solve", write("map", "oo\noo"), "--weights", weights).stdout == "Case :1\n10\n"


def test_weights_saved_by_numpy_are_the_doubles_that_were_saved():
    table = np.random.default_rng(0).normal(size=(6, 6)) * 10.0 ** np.arange(-9, 9, 3)
    table[0, :3] = 1.6, 0.1 + 0.2, 0
    square = placebots.generate("open", 6)
    for number_format in ("%.18e", "%.17g", "%.25e"):
        np.savetxt("weights", table, number_format, header="made by a test")
        (rules,) = rules_for(square, Rules(), "weights")
        assert rules.weights == tuple(
            tuple(Decimal(repr(w)) for w in row) for row in table.tolist()
        )


@pytest.mark.parametrize("weight", ["1e31", "0.12345678901234567890123", None])
def test_an_unusable_weight_is_still_refused_after_pickling(weight):
    rules = pickle.loads(pickle.dumps(Rules(weights=[[2, weight]])))
    assert placebots.solve(board("o#"), rules=rules).value == 2
    with pytest.raises(placebots.InputError, match=r"weight of open cell \(0, 1\)"):
        placebots.solve(board("oo"), rules=rules)


def test_slow_reading_counts_against_the_time_limit(monkeypatch):
    monkeypatch.setattr(options, "time", SimpleNamespace(monotonic=iter([0, 2.5]).__next__))
    source = options.Source(weights=write("weights", "1 2"))
    assert source.cases_within(write("map", "oo"), 3)[1] == 0.5


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ('"1,200.25",3', [1200.25, 3]),
        ("1,200.25 3,000", [1200.25, 3000]),
        ("1.200,25;-3.000", [1200.25, -3000]),
        ("1.200.000\t1,125", [1200000, 1.125]),
        ("1,200,000\t1.125", [1200000, 1.125]),
        ("1\u00a0200,25;1\u202f000", [1200.25, 1000]),
        ("1'200.25;1.125", [1200.25, 1.125]),
        ('0.5,"1,200"', [0.5, 1200]),
        ("0,5;1.200", [0.5, 1200]),
        ("1.200,3", [1.2, 3]),
    ],
)
def test_digits_in_groups(text, weights):
    (rules,) = rules_for([board("oo")], Rules(), write("weights", text))
    assert rules.to_dict()["weights"] == [weights]


@pytest.mark.parametrize(
    "text", ["1,20.5;1;1", "1.200.5;1;1", "1,200.000,5;1;1", "0.5;0,5;1,200", "1'000;1,200;1"]
)
def test_groups_that_make_no_sense_or_two(text):
    with pytest.raises(placebots.InputError, match=r"not a plain number|decimal or thousands"):
        rules_for([board("ooo")], Rules(), write("weights", text))
