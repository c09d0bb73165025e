"""All that a search compiles is compiled before its clock starts, with one note."""

import json
import subprocess
import sys
from pathlib import Path

from placebots.run import warmup

# A loop that another one calls is part of that one's code, and is never loaded by itself.
LOOPS_LEFT_OUT = """
import gc, json, pkgutil, importlib, numba, placebots.mip
from placebots.certify import load_search

for module in pkgutil.walk_packages(placebots.mip.__path__, "placebots.mip."):
    importlib.import_module(module.name)
load_search()
loops = {each for each in gc.get_objects() if type(each) is numba.core.registry.CPUDispatcher}
loops = {loop for loop in loops if loop.py_func.__module__.startswith("placebots")}
reached = [loop for loop in loops if loop.signatures]
for loop in reached:
    called = map(loop.py_func.__globals__.get, loop.py_func.__code__.co_names)
    reached += [each for each in called if type(each) is type(loop) and each not in reached]
print(json.dumps([sorted({loop.py_func.__code__.co_filename for loop in loops}),
                  sorted(loop.py_func.__qualname__ for loop in loops - set(reached))]))
"""


def test_the_rehearsal_reaches_every_loop_and_the_stamp_knows_its_file():
    files, left_out = json.loads(subprocess.check_output([sys.executable, "-c", LOOPS_LEFT_OUT]))
    assert (len(files) > 5, left_out) == (True, [])
    assert [file for file in files if not warmup.LOOPS.search(Path(file).read_bytes())] == []


def test_compiling_gets_one_note_and_leaves_a_stamp(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(warmup, "_stamps", lambda part: [tmp_path / part])
    warmup._rehearse.cache_clear()
    for _ in range(2):
        warmup._is_stamped.cache_clear()  # as in a new process
        assert warmup.uncompiled(searches=True) == ["search"]
        list(warmup.compile_ahead(["search"]))
        assert warmup.uncompiled(searches=True) == []
        (tmp_path / "search").write_text("of another edition")
    assert capsys.readouterr().err == warmup.NOTE + "\n"
