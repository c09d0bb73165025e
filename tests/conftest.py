import gc
import os
from functools import cache

import pytest
import typer.testing
from hypothesis import HealthCheck, settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does: idle threads spin
gc.set_threshold(200_000)  # as the command does too
# Typer would build all the commands anew for each call, which takes longer than most calls do.
typer.testing._get_command = cache(typer.testing._get_command)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def undrawn(monkeypatch):
    """Figures take most of a report's time. A test that reads none can do without."""
    from placebots.study import plots

    monkeypatch.setattr(plots, "figure", lambda *_: ({}, []))


def pytest_sessionstart(session):
    """Compile before the whole suite: a cold search may find other optima than the docs show."""
    if session.config.args_source != pytest.Config.ArgsSource.ARGS:
        from placebots.run.warmup import precompile

        precompile()
