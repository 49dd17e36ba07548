"""Adds one node that runs real pods to a control plane."""

import json
import os
import subprocess
from pathlib import Path

import tomli_w

from tests.cluster.services import DNS_ADDRESS
from tests.support.project import eventually

NODE_ADDRESS = "10.88.0.1"


def start_node(cluster):
    folder = cluster.folder
    (folder / "cni").mkdir()
    addresses = {"type": "host-local", "ranges": [[{"subnet": "10.88.0.0/24", "rangeStart": "10.88.0.10"}]]}
    bridge = {"type": "bridge", "bridge": "cni0", "isDefaultGateway": True, "ipam": addresses}
    (folder / "cni/pods.conflist").write_text(json.dumps({"cniVersion": "1.0.0", "name": "pods", "plugins": [bridge]}))
    runtime = {
        "sandbox_image": "localhost/pause:1",
        "restrict_oom_score_adj": True,
        "disable_apparmor": True,
        "cni": {
            "bin_dir": str(next(Path(os.environ["TOOLS"]).glob("node/**/host-local")).parent),
            "conf_dir": f"{folder}/cni",
        },
    }
    plugins = {"io.containerd.grpc.v1.cri": runtime, "io.containerd.internal.v1.opt": {"path": f"{folder}/opt"}}
    (folder / "containerd.toml").write_text(tomli_w.dumps({"version": 2, "plugins": plugins}))
    cluster.launch("containerd --config containerd.toml")
    eventually(Path("/run/containerd/containerd.sock").exists)
    subprocess.run(["ctr", "-n", "k8s.io", "images", "import", f"{os.environ['IMAGES']}/images.tar"], check=True)
    kubelet = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "address": NODE_ADDRESS,
        # Open to all, which here is only this test.
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        "cgroupDriver": "cgroupfs",
        "cgroupsPerQOS": False,
        "enforceNodeAllocatable": [],
        "failSwapOn": False,
        "oomScoreAdj": 0,
        "makeIPTablesUtilChains": False,
        "resolvConf": "",
        "clusterDNS": [DNS_ADDRESS],
        "clusterDomain": "cluster.local",
        "volumePluginDir": f"{folder}/flex",
        "imageGCHighThresholdPercent": 100,
        "evictionHard": {"nodefs.available": "1Gi"},
    }
    (folder / "kubelet.json").write_text(json.dumps(kubelet))
    cluster.launch(
        f"kubelet --config kubelet.json --kubeconfig {cluster.kubeconfig} "
        f"--hostname-override node --node-ip {NODE_ADDRESS}"
    )
    eventually(lambda: " Ready " in cluster.kubectl("get nodes"), 120)
    for name in ("first", "second"):
        (volume := folder / name).mkdir()
        volume.chmod(0o777)
        spec = {"capacity": {"storage": "100Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": str(volume)}}
        cluster.apply({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec})
