"""Stands in for the kubelet: starts EvalHub's real sidecar, then the adapter with what a pod would give it."""

import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

from agent_eval_core.processes.service import Service
from mlflow_plugin.server import free_port


def main(folder):
    spec = json.loads(Path(os.environ["EVALHUB_JOB_SPEC_PATH"]).read_bytes())
    sidecar = f"http://127.0.0.1:{free_port()}"
    config = {
        "base_url": sidecar,
        "eval_hub": {"base_url": spec["callback_url"]},
        "mlflow": {"tracking_uri": os.environ["MLFLOW_TRACKING_URI"]},
        "model": {"url": spec["model"]["url"], "auth_secret_mount_path": f"{folder}/real"},
    }
    spec["callback_url"], spec["model"]["url"] = sidecar, sidecar + urlsplit(spec["model"]["url"]).path
    (folder / "sidecar.json").write_text(json.dumps(config))
    (folder / "job.json").write_text(json.dumps(spec))
    in_pod = {
        "EVALHUB_MODE": "k8s",
        "EVALHUB_JOB_SPEC_PATH": f"{folder}/job.json",
        "MLFLOW_TRACKING_URI": sidecar,
        "AGENT_EVAL_MODEL_SECRETS": f"{folder}/placeholders",
    }
    command = [str(Path(sys.executable).with_name("eval-runtime-sidecar")), "-sidecarconfig", f"{folder}/sidecar.json"]
    with Service("The sidecar", command, env={}, log=f"{folder}/sidecar.log", url=sidecar, health="/health"):
        subprocess.run([sys.executable, "-m", "evalhub_adapter"], env=os.environ | in_pod)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
