"""Runs each page's examples in order, in a folder that holds only `instances`."""

import doctest
import os
import re
import subprocess
from pathlib import Path

import pytest

from support import COMMAND, ROOT, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n)?```(\w+)\n(.*?)```", re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def timeless(text):
    return re.sub(r"\d+\.\d+ m?s\b", "TIME", text)


def run_console(text):
    path = os.pathsep.join([str(Path(COMMAND).parent), os.environ["PATH"]])
    for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        command, _, wanted = step.partition("\n")
        shown = subprocess.run(
            f"{{ {command}; }} 2>&1",
            shell=True,
            capture_output=True,
            env=os.environ | {"PATH": path},
        ).stdout.decode()
        shown = re.sub(r"^\d+ s: .*\n", "", shown, flags=re.MULTILINE)  # progress on a slow day
        assert doctest.OutputChecker().check_output(timeless(wanted), timeless(shown), FLAGS), shown


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_examples(page):
    os.symlink(ROOT / "instances", "instances")
    names = {}
    for file, language, text in BLOCK.findall(page.read_text()):
        if file:
            write(file, text)
        elif language == "console":
            run_console(text)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0)
            assert (
                not doctest.DocTestRunner(optionflags=FLAGS).run(example, clear_globs=False).failed
            )
            names = example.globs
        else:
            assert language == "sh"  # installing, benchmarks and clusters


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", page.read_text()):
        linked = page.parent / target
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
