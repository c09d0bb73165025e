import json
import shutil

import pytest

from support import DATA, objects, write

STORED = DATA / "schema-1" / "study"


@pytest.fixture
def store():
    """Writes made-up runs as a study in the folder `out`.

    A run is (method, board, seconds), and perhaps a dict of what differs from a proved value of 10.
    """
    usual = objects((STORED / "runs.jsonl").read_text())[0]
    usual |= {"value": 10, "bound": 10, "time_limit": 63}

    def store(runs, planned=(), **manifest):
        lines = []
        for number, (method, board, seconds, *changes) in enumerate(runs):
            line = usual | {"key": f"k{number}", "method": method, "board": board, "name": board}
            line["seconds"] = {"build": 0, "solve": seconds, "verify": 0}
            for change in changes:
                line |= change
            lines.append(line)
        manifest |= {"schema": 1, "command": "", "study": "", "methods": {}}
        manifest["runs"] = [*(line["key"] for line in lines), *planned]
        write("out/runs.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
        write("out/study.json", json.dumps(manifest))

    return store


@pytest.fixture
def released():
    """Copies a study that the first release wrote to the folder `out`, and gives its runs."""
    shutil.copytree(STORED, "out")
    return objects((STORED / "runs.jsonl").read_text())
