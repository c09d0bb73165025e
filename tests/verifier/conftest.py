import pytest

from placebots.verifier import placement


@pytest.fixture(params=["reference", "compiled"])
def each_walker(request, monkeypatch):
    monkeypatch.setattr(placement, "compiling_pays", lambda board: request.param == "compiled")
