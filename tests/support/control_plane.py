"""A real Kubernetes control plane with RBAC and Pod Security admission. By itself it runs no pods."""

import json
import secrets
import subprocess
from contextlib import ExitStack
from pathlib import Path

import yaml

from mlflow_plugin.server import free_port
from tests.support.project import eventually

CHARTS = Path(__file__).parents[2] / "charts"
STACK, PROVIDER = CHARTS / "agent-eval-stack", CHARTS / "agent-eval-provider"


class ControlPlane(ExitStack):
    def __init__(self, folder, address="127.0.0.1"):
        super().__init__()
        self.folder, self.address, self.port = folder, address, free_port()
        self.kubeconfig = str(folder / "kubeconfig")

    def start(self):
        folder, token = self.folder, secrets.token_hex()
        names = f"subjectAltName=IP:{self.address},IP:10.96.0.1,DNS:kubernetes.default.svc"
        certificate = (
            "openssl req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -subj /CN=kubernetes -addext"
        )
        subprocess.run([*certificate.split(), names], cwd=folder, check=True, capture_output=True)
        (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
        cluster = {"server": f"https://{self.address}:{self.port}", "certificate-authority": f"{folder}/tls.crt"}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
        }
        Path(self.kubeconfig).write_text(
            yaml.safe_dump({"apiVersion": "v1", "kind": "Config", "current-context": "test", **config})
        )
        etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self.launch(
            f"etcd --data-dir etcd --listen-client-urls {etcd} --advertise-client-urls {etcd} "
            f"--listen-peer-urls {peer} --initial-advertise-peer-urls {peer} --initial-cluster default={peer}"
        )
        self.launch(
            f"kube-apiserver --etcd-servers {etcd} --bind-address {self.address} --advertise-address {self.address} "
            f"--secure-port {self.port} --endpoint-reconciler-type none "
            "--tls-cert-file tls.crt --tls-private-key-file tls.key "
            "--token-auth-file tokens.csv --authorization-mode RBAC --service-cluster-ip-range 10.96.0.0/24 "
            "--service-account-issuer https://kubernetes.default.svc --service-account-key-file tls.key "
            "--service-account-signing-key-file tls.key --kubelet-preferred-address-types InternalIP"
        )
        eventually(lambda: self.kubectl("get --raw /readyz", check=False) == "ok", 120)
        shared = f"--kubeconfig {self.kubeconfig} --secure-port 0 --leader-elect=false"
        self.launch(
            f"kube-controller-manager {shared} --service-account-private-key-file tls.key "
            "--root-ca-file tls.crt --flex-volume-plugin-dir flex"
        )
        self.launch(f"kube-scheduler {shared}")
        return self

    def launch(self, command):
        log = self.enter_context(open(self.folder / f"{command.split()[0]}.log", "w"))  # noqa: SIM115
        process = subprocess.Popen(command.split(), cwd=self.folder, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)

    def _call(self, command, check, **options):
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done.stdout.strip() if done.returncode == 0 else done.stdout + done.stderr

    def kubectl(self, words, *more, check=True, **options):
        own = ("--kubeconfig", self.kubeconfig, "--cache-dir", self.folder / "cache")
        return self._call(["kubectl", *own, *words.split(), *more], check, **options)

    def get(self, words):
        return json.loads(self.kubectl(f"get {words} -o json"))

    def apply(self, *items, flags=""):
        return self.kubectl(f"create -f - {flags}", input=yaml.safe_dump_all(items))

    def helm(self, words, *more, values=None, check=True):
        given = ["--values", "-"] if values is not None else []
        return self._call(
            ["helm", "--kubeconfig", self.kubeconfig, *words.split(), *more, *given], check, input=json.dumps(values)
        )

    def restricted_namespace(self, name):
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
