import pytest

from placebots.verifier import walkers


@pytest.fixture(params=["reference", "compiled"])
def each_walker(request, monkeypatch):
    monkeypatch.setattr(walkers, "compiling_pays", lambda board: request.param == "compiled")
