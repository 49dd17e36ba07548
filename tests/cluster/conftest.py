import base64
import os
import shutil
from pathlib import Path

import pytest

from tests.cluster.node import NODE_ADDRESS, start_node
from tests.cluster.services import Services
from tests.support.control_plane import STACK, ControlPlane
from tests.support.model_server import ModelServer
from tests.support.project import eventually
from tests.system.conftest import PROGRAMS

MODEL_KEY = "the-real-key-0123456789"
MODEL_URL = f"http://{NODE_ADDRESS}:8000/v1"
SUITE_IN_A_VOLUME = {"pvc": {"claim_name": "suites"}}
VALUES = {
    "tenants": {"evals": None, "red": {"users": ["first"]}, "blue": {"users": ["second"]}},
    "schedules": {"nightly": {"cron": "0 0 29 2 *", "tenant": "red", "testData": SUITE_IN_A_VOLUME}},
    "provider": {"resources": {"requests": {"cpu": "100m"}}},
    "mlflow": {"workers": 1},
}


class Service:
    """The installed stack."""

    def __init__(self, cluster, network):
        self.cluster, self.url = cluster, "http://127.0.0.1:8080"
        address = cluster.get("service x-proxy -n service")["spec"]["clusterIP"]
        network.targets |= {("127.0.0.1", port): (address, port) for port in (8080, 8081)}  # as port-forward would
        eventually(lambda: ("127.0.0.1", 8081) in network.listening)

    def token(self, login):
        return base64.b64decode(self.cluster.get("secret x-tokens -n service")["data"][login]).decode()

    def variables(self, login):
        token = self.token(login)
        return {
            "EVALHUB_URL": self.url,
            "EVALHUB_TOKEN": token,
            "MLFLOW_TRACKING_URI": self.url,
            "MLFLOW_TRACKING_TOKEN": token,
            "MLFLOW_WORKSPACE": login.partition(".")[0],
        }

    def upgrade(self, **values):
        self.cluster.helm("upgrade x -n service --wait --timeout 4m", STACK, values=VALUES | values)


@pytest.fixture(scope="session")
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture(autouse=True)
def _without_earlier_requests(model):
    model.requests.clear()
    model.paths.clear()


@pytest.fixture(scope="session")
def node(model):
    """The cluster, and its network."""
    (folder := Path(os.environ["CLUSTER_FOLDER"], "cluster")).mkdir()
    with ControlPlane(folder, NODE_ADDRESS) as cluster:
        network = Services(cluster.start())
        network.targets[NODE_ADDRESS, 8000] = ("127.0.0.1", int(model.url.rpartition(":")[2]))
        start_node(cluster)
        try:
            yield cluster, network
        finally:
            print(cluster.kubectl("get pods,events -A", check=False)[-6000:])


@pytest.fixture(scope="session")
def service(node):
    cluster, network = node
    cluster.restricted_namespace("service")
    try:
        cluster.helm("install x -n service --wait --timeout 4m", STACK, values=VALUES)
        cluster.kubectl(f"create secret generic model-keys -n red --from-literal api-key={MODEL_KEY}")
        yield Service(cluster, network)
    finally:
        print(cluster.kubectl("logs -n service -l app.kubernetes.io/instance=x --prefix --tail 5", check=False))


@pytest.fixture
def red(project, service):
    """A project of a user of the tenant `red`."""
    project.env |= service.variables("red.first")
    project.env["PATH"] += os.pathsep + os.pathsep.join([str(PROGRAMS), str(Path(shutil.which("node")).parent)])
    project.configure(mlflow={})
    project.write({"agent.sh": 'printf %s "$1" > output/answer.txt; echo working >&2; sleep "${SECONDS_OF_WORK:-0}"'})
    return project
