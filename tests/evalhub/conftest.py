import pytest

from tests.support.mlflow_server import real_server
from tests.support.platform import Platform


@pytest.fixture(scope="session")
def mlflow(tmp_path_factory):
    with real_server(tmp_path_factory.mktemp("mlflow")) as started:
        yield started


@pytest.fixture
def platform(project, mlflow, tmp_path):
    with Platform(project, mlflow.url, tmp_path / "hub") as started:
        yield started
