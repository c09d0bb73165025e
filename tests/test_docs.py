"""Runs the examples of each page and docstring, in a folder that holds only `instances`."""

import doctest
import html
import os
import pathlib
import re
import runpy
import subprocess

import nbclient
import nbformat
import pytest
import typer
import yaml

import placebots
from placebots.run.warmup import NOTE as COMPILING
from placebots_cli.main import app
from support import COMMAND, ROOT, cli, write

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"(?:\*\*`(\S+?)`\*\*\n)?```(\w+)\n(.*?)```", re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def timeless(text):
    return re.sub(r"\d+\.\d+ m?s\b", "TIME", text)


def in_shell(command, given=None):
    path = os.pathsep.join([str(pathlib.Path(COMMAND).parent), os.environ["PATH"]])
    done = subprocess.run(
        f"{{ {command}; }} 2>&1",
        shell=True,
        input=given,
        capture_output=True,
        text=True,
        env=os.environ | {"PATH": path},
    )
    return done.returncode, done.stdout


def run_command(command):
    """Ours run in this process, whose worker has loaded the solvers, unless they need a shell."""
    ours = re.fullmatch(r"placebots ([-\w ./:=,]+?)( [>|] .*)?", command)
    if ours is None or "--log" in command:  # a solver writes its log past Python
        return in_shell(command)
    ran = cli(*ours[1].split())
    if ours[2] is None:
        return ran.exit_code, ran.output
    code, shown = in_shell(f"cat {ours[2]}", ran.stdout)
    return code or ran.exit_code, ran.stderr + shown


def run_console(text):
    """A command must exit with 0, unless `echo $?` follows it and shows its code."""
    unshown_code = 0
    for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        command, _, wanted = step.partition("\n")
        assert unshown_code == 0 or command == "echo $?", f"exit {unshown_code} in:\n{text}"
        unshown_code, shown = run_command(command.replace("$?", str(unshown_code)))
        shown = re.sub(r"^\d+ s: .*\n", "", shown, flags=re.MULTILINE)  # progress on a slow day
        shown = shown.replace(f"{COMPILING}\n", "")
        assert doctest.OutputChecker().check_output(timeless(wanted), timeless(shown), FLAGS), shown
    assert unshown_code == 0, f"exit {unshown_code} in:\n{text}"


@pytest.mark.parametrize("text", ["$ false\n", "$ false\n$ true\n", "$ false\n$ echo $?\n2\n"])
def test_an_exit_code_that_the_page_does_not_show_fails(text):
    run_console("$ false\n$ echo $?\n1\n")
    with pytest.raises(AssertionError):
        run_console(text)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_examples(page, undrawn):
    os.symlink(ROOT / "instances", "instances")
    os.symlink(ROOT / "examples", "examples")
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
        elif language == "bibtex":
            cited = yaml.safe_load((ROOT / "CITATION.cff").read_text())
            assert cited["title"] in text
            assert cited["authors"][0]["name"] in text
            assert f"version = {{{placebots.__version__}}}" in text
        else:
            assert language == "sh"  # installing, benchmarks and clusters


@pytest.mark.parametrize("name", sorted({*placebots.__all__} - {"__version__", "SCHEMA"}))
def test_docstrings(name):
    os.symlink(ROOT / "instances", "instances")
    names = {"placebots": placebots, "pathlib": pathlib}
    runner = doctest.DocTestRunner(optionflags=FLAGS)
    for example in doctest.DocTestFinder().find(getattr(placebots, name), name, globs=names):
        assert not runner.run(example).failed
    assert runner.tries, "a public name needs an example"


def test_the_notebook_holds_the_outputs_that_it_gives():
    """The site shows those. `jupyter execute --inplace examples/tour.ipynb` renews them."""

    def kinds():
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        return [each.get("text") or sorted(each["data"]) for each in outputs]

    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    stored = kinds()
    nbclient.execute(notebook, timeout=120)
    assert kinds() == stored
    assert {"image/png", "text/html"} <= {kind for each in stored for kind in each}


def test_the_reference_has_every_public_name():
    table = (ROOT / "docs" / "reference.md").read_text().split("| Topic | Names |")[1]
    listed = re.findall(r"`(\w+)`", table.partition("\n\n")[0])
    assert sorted([*listed, "__version__"]) == sorted(placebots.__all__)


def test_the_page_of_commands_has_every_option():
    page = (ROOT / "docs" / "commands.md").read_text()
    for name, command in typer.main.get_command(app).commands.items():
        assert f"placebots {name}" in page
        for option in command.params:
            spellings = [word for word in (*option.opts, *option.secondary_opts) if word[0] == "-"]
            assert not spellings or any(re.search(rf"{word}(?![\w-])", page) for word in spellings)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize(
    ("block", "copied"),
    [
        ("console\n$ ls \\\n  -l > a\n$ cat a\n$5", "ls \\\n  -l > a\ncat a\n"),
        ("pycon\n>>> if 1 < 2:\n...     \"a\"\n'a'\n>>> 3\n3", 'if 1 < 2:\n    "a"\n\n3\n'),
    ],
)
def test_the_site_copies_what_can_be_pasted_and_names_each_file(block, copied):
    pytest.importorskip("material")
    from markdown import markdown

    hooks = runpy.run_path(ROOT / "docs" / "theme" / "pages.py")
    source = hooks["on_page_markdown"](f"**`a.py`**\n```python\npass\n```\n\n```{block}\n```")
    page = hooks["on_page_content"](markdown(source, extensions=["pymdownx.superfences"]))
    assert [html.unescape(text) for text in re.findall('data-copy="([^"]*)"', page)] == [copied]
    assert '<span class="filename">a.py</span>' in page
