"""Demands and sites from files, through the commands that take rules."""

import json

import pytest
from PIL import Image

import placebots
from support import cli, objects, write

# Each end of the corridor is watched from its own half or from the middle, where no site is.
MAP, SITES = "ooooo", "1,1,0,1,1"
WATCH = ["--piece", "sensor", "--reach", "2.5", "--goal", "dominate"]


def solved(*words):
    (result,) = objects(cli("solve", write("map", MAP), *WATCH, "--json", *words).stdout)
    return result


@pytest.mark.parametrize("text", [SITES, "\ufeff1;1;0;1;1\r\n", "1.0 1.0 0.0 1.0 1.0"])
def test_sites_as_a_table(text):
    result = solved("--sites", write("sites.csv", text))
    assert (result["status"], result["value"]) == ("optimal", 2)
    assert result["rules"]["sites"] == [[1, 1, 0, 1, 1]]


def test_sites_and_demands_as_images():
    Image.frombytes("L", (5, 1), bytes([255, 255, 0, 255, 255])).save("mask.png")
    assert solved("--sites", "mask.png")["value"] == 2
    assert solved("--demand", "mask.png")["rules"]["demand"] == [[1, 1, 0, 1, 1]]


def test_a_demand_is_a_number_or_a_file_and_is_checked_again():
    assert solved("--demand", 2)["value"] == 3
    assert solved("--demand", 4)["status"] == "infeasible"
    result = solved("--demand", write("demand.csv", "3,0,0,0,1"))
    assert result["value"] == 3
    write("result.json", json.dumps(result))
    assert cli("check", "map", "result.json").exit_code == 0
    other = cli("check", "map", "result.json", *WATCH, "--demand", write("other", "3,0,0,0,0"))
    assert "the result is for other demands" in other.output


@pytest.mark.parametrize(
    ("option", "text", "why"),
    [
        ("--sites", "1,1,2,1,1", "table: sites at (0, 2) must be 0 or 1"),
        ("--sites", "11011", "the row has 1 site where the map has 5 columns"),
        ("--demand", "1,1,,1,1", "the demand in column 3 is empty"),
        ("--demand", "1,1,0.5,1,1", "demand at (0, 2) must be a whole number"),
    ],
)
def test_a_wrong_table_is_refused_with_the_cause(option, text, why):
    done = cli("solve", write("map", MAP), *WATCH, option, write("table", text))
    assert (done.exit_code, why in done.output) == (2, True), done.output


def test_an_audit_repeats_the_tables_over_its_boards():
    rules = placebots.Rules("sensor", goal="dominate", demand=[[1, 2], [0, 1]], sites=[[1, 1, 0]])
    assert placebots.audit("blocks", rules=rules, budget_seconds=0.3).fault is None


def test_explain_tells_the_rules():
    words = [write("map", MAP), *WATCH, "--demand", 2, "--sites", write("sites", SITES)]
    text = " ".join(cli("explain", *words).stdout.split())
    assert "Every open cell needs 2 watchers." in text
    assert "Robots may stand only on 4 sites." in text
    assert "as many robots as it demands" in text
