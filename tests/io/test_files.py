import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

import placebots
from placebots import InputError
from placebots.io.files import save
from placebots.text import aligned
from support import SAMPLE, spawn, write


def test_a_failed_write_keeps_the_old_file(monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # the limit would tear those files too

    def small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    write("kept.max", "precious")
    process = spawn("export", SAMPLE, "--out", "kept.max", preexec_fn=small_files_only)
    assert "error: kept.max: File too large" in process.communicate()[1]
    assert os.listdir() == ["kept.max"]
    assert Path("kept.max").read_text() == "precious"


def test_a_file_keeps_its_mode_and_a_new_one_gets_the_usual():
    os.chmod(write("old", "old"), 0o640)
    save("old", b"new")
    save("n" * 255, b"new")
    assert (Path("old").read_text(), os.stat("old").st_mode & 0o777) == ("new", 0o640)
    assert os.stat("n" * 255).st_mode == os.stat(write("usual", "")).st_mode


@pytest.mark.parametrize("target", ["folder/old", "folder/new"])
def test_a_link_stays_a_link(target):
    write("folder/old", "old")
    os.symlink(target, "link")
    save("link", b"new")
    assert (os.readlink("link"), Path(target).read_text()) == (target, "new")


def test_a_pipe_is_written_to():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        save("pipe", b"through")
        assert pipe.read() == b"through"


def test_standard_output_that_is_a_file_is_added_to():
    script = "from placebots.io.files import save; save('/dev/stdout', b'two '); print('three')"
    with open(write("log", "one "), "a") as log:
        subprocess.run([sys.executable, "-c", script], stdout=log, check=True)
    assert Path("log").read_text() == "one two three\n"


@pytest.mark.parametrize("path", [".", "nowhere/file", "nowhere/", ""])
def test_a_place_that_cannot_be_written(path):
    with pytest.raises(InputError, match=r"directory"):
        save(path, b"")
    assert os.listdir() == []


def test_a_huge_file_is_refused_unread(monkeypatch):
    os.truncate(write("huge", ""), 2**30 + 1)
    with open("huge") as file:
        monkeypatch.setattr(sys, "stdin", file)
        for path in ("huge", "-"):
            with pytest.raises(InputError, match="limit of 1 GiB"):
                placebots.read(path)
        assert file.buffer.tell() == 0


def test_closed_standard_input():
    process = spawn("solve", "-", preexec_fn=lambda: os.close(0))
    assert process.communicate() == ("", "error: standard input is closed\n")
    assert process.returncode == 2


def test_a_table_has_numbers_to_the_right_and_keeps_their_digits():
    rows = [["name", "time", "verdict"], ["a", "10.50 s", "ok"], ["longer", "007", ""]]
    assert aligned(rows) == "name       time  verdict\na       10.50 s  ok\nlonger      007"
