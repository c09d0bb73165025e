import json

import pytest

from support import cli, objects, write


def rules_of(*options):
    return objects(cli("solve", write("map", "oo\noo"), "--json", *options).stdout)[0]["rules"]


def test_each_rule_has_an_option():
    options = ["--moves", "1,2", "--moves", " 0, 1", "--wrap", "--budget", 0]
    assert rules_of(*options) == {"moves": [[1, 2], [0, 1]], "wrap": True, "budget": 0}


STORED = {
    "weights": [[1, 0.1], [2, 3]],
    "wrap": True,
    "budget": 2,
    "regions": [{"cells": [[0, 0]], "max": 0}],
}


def test_a_file_gives_the_rules_that_a_result_stores():
    file = write("rules.json", "\ufeff" + json.dumps(STORED, indent=2))
    assert rules_of("--rules", file) == STORED
    saved = write("saved", cli("solve", "map", "--json", "--rules", file).stdout)
    assert cli("check", "map", saved, "--rules", file).exit_code == 0
    assert cli("check", "map", saved, "--rules", write("plain.json", "{}")).exit_code == 1


def test_options_replace_the_files_values():
    options = ["--no-wrap", "--budget", 1, "--weights", write("weights", "5 6\n7 8")]
    assert rules_of("--rules", write("rules.json", json.dumps(STORED)), *options) == {
        "weights": [[5, 6], [7, 8]],
        "budget": 1,
        "regions": STORED["regions"],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected one JSON object"),
        ('["queen"]', "expected one JSON object"),
        ('{"piece": "queen",\n}', "broken JSON"),
        ('{"per-block": 2}', "unknown rule 'per-block'; choose from piece, reach, per_block"),
        ('{"budget": 1, "budget": 2}', "'budget' is given twice"),
        ('{"budget": "2"}', "budget must be a whole number"),
        ('{"schema": 1, "rules": {}}', "under the key 'rules'"),
        ('{"regions": [{"cells": [1]}]}', "region 1: cells must be a list of pairs"),
    ],
)
def test_a_bad_file_of_rules(text, message):
    ran = cli("solve", write("map", "oo"), "--rules", write("rules.json", text))
    assert (ran.exit_code, ran.stdout) == (2, "")
    assert ran.stderr.startswith("error: rules.json")
    assert message in ran.stderr


@pytest.mark.parametrize("move", ["1", "1,2,3", "a,b", "1.5,2"])
def test_a_bad_move(move):
    assert "such as 1,2" in cli("solve", write("map", "oo"), "--moves", move).stderr


def test_whole_numbers_with_a_point_and_names_in_capitals():
    typed = {"piece": "QUEEN", "goal": " Cover", "budget": 2.0, "reach": 1.0, "demand": 2.0}
    typed["regions"] = [{"cells": [[0.0, 1.0]], "max": 1.0}]
    clean = '{"piece": "queen", "reach": 1, "goal": "cover", "budget": 2, '
    clean += '"regions": [{"cells": [[0, 1]], "max": 1}], "demand": 2}'
    assert json.dumps(rules_of("--rules", write("rules.json", json.dumps(typed)))) == clean
    assert cli("solve", "map", "--rules", write("bad", '{"budget": 2.5}')).exit_code == 2
