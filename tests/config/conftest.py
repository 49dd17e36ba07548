import pytest

from tests.support.loader import Loader


@pytest.fixture
def load(project, monkeypatch):
    return Loader(project, monkeypatch)
