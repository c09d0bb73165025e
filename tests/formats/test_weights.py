import pytest

from support import cli, write


@pytest.mark.parametrize(
    "text",
    [
        "1.5 0 -2\n3 4 x\n",
        "\ufeff1.5,,-2\r\n3,4,\r\n",
        "1,5;;-2\n3;4;#\n",
        "Weights\n2 3\n1.5\t\t-2\n3\t4\t\n",
        '"1,5",,-2\n3,4,\n',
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
        ("1e20 2\n3 4\n", "weights: the weights' total needs more than 15 digits"),
        ("0.30000000000000004 2\n3 4\n", "one has 17 decimals"),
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
        ("2\n2 2\noo\n##\n2 2\noo\n##", "1,2\n,\n70,80\n,\n", "line 2: this empty row"),
        ("#o#", ",1,2,\n", "line 1: an empty column"),
    ],
)
def test_a_table_with_two_readings_is_refused(maps, text, message):
    ran = cli("solve", write("map", maps), "--weights", write("weights", text))
    assert (ran.exit_code, ran.stdout) == (2, "")
    assert message in ran.stderr
