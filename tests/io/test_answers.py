import json

import pytest

from support import SAMPLE, cli, objects, write

NO_ROOM = ("--budget", 1, "--goal", "guard")  # two cells that cannot see each other need two


@pytest.mark.parametrize(
    ("name", "text", "output"),
    [
        ("zoj1654", "1 3\no#o", "Case :1\ninfeasible\n"),
        ("ceoi2002", "1 3\n0 2 0", "infeasible\n"),
    ],
)
def test_the_word_infeasible_is_printed_and_read_back(name, text, output):
    source = (write("map", text), "--format", name)
    ran = cli("solve", *source, *NO_ROOM)
    assert (ran.exit_code, ran.stdout) == (0, output)
    write("out", output)
    assert cli("check", *source, "out", *NO_ROOM).exit_code == 0
    assert cli("verify", *source, "--expect", "out", "-m", "blocks:cbc", *NO_ROOM).exit_code == 0
    assert cli("check", *source, "out").exit_code == 1
    refuted = cli("verify", *source, "--expect", "out", "-m", "kuhn")
    assert refuted.exit_code == 1
    assert "it says infeasible, but a legal placement has 2" in refuted.stdout


@pytest.mark.parametrize(
    "edit", [{"value": 4}, {"value": None}, {"agree": False}, {"agree": 1}, {"case": 2}]
)
def test_an_edited_summary_of_verify_is_invalid(edit):
    first, second = objects(cli("verify", SAMPLE, "-m", "kuhn", "--json").stdout)
    assert cli("check", SAMPLE, write("saved", json.dumps([first, second]))).exit_code == 0
    ran = cli("check", SAMPLE, write("saved", json.dumps(first | edit) + json.dumps(second)))
    assert ran.exit_code == 1
    assert f"case 1: the result of verify is invalid: it states {min(edit)} " in ran.stdout
