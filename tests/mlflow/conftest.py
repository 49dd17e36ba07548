import uuid

import pytest

from tests.support.mlflow_server import Experiment, real_server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with real_server(tmp_path_factory.mktemp("mlflow")) as started:
        yield started


@pytest.fixture
def experiment(project, server):
    """The project is tracked in it."""
    name = uuid.uuid4().hex
    project.configure(mlflow={"experiment": name})
    project.env["MLFLOW_TRACKING_URI"] = server.url
    return Experiment(server.url, name)
