import os
import shutil
import tarfile
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_eval_core import trees
from agent_eval_core.errors import Problems, UsageError
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline.prepare import prepare
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.shipping import bundle as bundles
from agent_eval_core.shipping.bundle import Bundle
from agent_eval_core.shipping.parcel import Parcel, unpack
from evalhub_adapter.depot import open_depot
from evalhub_adapter.request import Placement, job_request
from evalhub_adapter.shards import share_of
from evalhub_adapter.spec import Parameters


@pytest.fixture
def packed(monkeypatch, tmp_path_factory):
    def pack(root, **options):
        monkeypatch.chdir(root)
        with prepare(RunOptions(**options), Caller()) as prepared:
            prepared.problems.raise_errors()
            bundle = Bundle.of(
                prepared.plan, prepared.redactor, problems := Problems(), tmp_path_factory.mktemp("bundle")
            )
            problems.raise_errors()
            return bundle, prepared.plan

    return pack


@pytest.fixture
def suite(project):
    project.write(
        {
            "../plugin/.claude-plugin/plugin.json": '{"name": "p"}',
            "../plugin/skills/s/SKILL.md": "---\ndescription: S\n---\nDo it.",
            "../plugin/unrelated.txt": "",
            "skills/other/logo.png": b"\x89\0\xff",
            "skills/other/.env": "KEY=1",
            "cases/a/.env.local": "KEY=1",
            "cases/a/.git/config": "",
            "bin/setup.sh": '. "$(dirname "$0")/lib.sh"',
            "bin/lib.sh": "",
            "bin/unused.sh": "",
            "data/words.txt": "",
            "helper.py": "",
            "eval/runs/demo/old/summary.yaml": "",
            "README.md": "",
        }
    )
    (project.root / "bin/setup.sh").chmod(0o755)
    project.checks(uses="import helper, json\nreturn bool(outputs['files']), ''")
    project.configure(
        runner={"type": "claude-code", "command": None, "plugin_dirs": ["../plugin"]},
        execution={"skill": "p:s"},
        hooks={"before_all": [{"command": "bin/setup.sh"}]},
        evalhub={"include": ["data"]},
    )
    return project


def test_it_holds_exactly_what_the_run_needs_and_gives_the_same_plan_there(suite, packed, tmp_path):
    bundle, plan = packed(suite.root, cases=["a"])
    digest = bundle.parcel.pack(archive := tmp_path / "bundle.tar.gz")
    with tarfile.open(archive) as tar:
        names = {os.path.relpath(each.name, bundle.project) for each in tar if each.isfile()}
    assert names == {
        *("../plugin/.claude-plugin/plugin.json", "../plugin/skills/s/SKILL.md", "skills/other/logo.png", "eval.yaml"),
        *(
            "bin/setup.sh",
            "bin/lib.sh",
            "data/words.txt",
            "helper.py",
            "cases/a/input.yaml",
            "cases/a/annotations.yaml",
        ),
    }
    unpack(archive, tmp_path / "pod", digest)
    there = tmp_path / "pod" / bundle.project
    assert (os.access(there / "bin/setup.sh", os.X_OK), (there / "skills/other/logo.png").read_bytes()) == (
        True,
        b"\x89\0\xff",
    )
    again, plan_there = packed(there, cases=["a"])
    assert (plan_there.hash, plan_there.suite.is_subset) == (plan.hash, True)
    assert again.parcel.pack(tmp_path / "again.tar.gz") == digest
    archive.write_bytes(archive.read_bytes()[:-1])
    with pytest.raises(UsageError, match="damaged"):
        unpack(archive, tmp_path / "other", digest)


def test_the_same_content_is_uploaded_once(suite, packed, mlflow, tmp_path):
    with open_depot(mlflow.url) as depot:
        shutil.copytree(suite.root.parent, tmp_path.with_name(f"{tmp_path.name}-copy"))
        copy = tmp_path.with_name(f"{tmp_path.name}-copy") / "project"
        digests = {depot.send(packed(root)[0].parcel, "once") for root in (suite.root, copy)}
        runs = depot._client.search_runs([depot._experiment], "attributes.run_name = 'once'")
    assert (len(digests), len(runs)) == (1, 1)


def test_a_config_with_a_password_for_mlflow_is_not_sent(suite, packed):
    suite.configure(mlflow={"tracking_uri": "https://me:secret-0123456789@mlflow.example"})
    with pytest.raises(UsageError, match=r"eval.yaml: holds the value of MLFLOW_URI_PASSWORD"):
        packed(suite.root)


def test_a_secret_an_absolute_path_and_too_much_are_refused(suite, packed, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "secret-0123456789")
    suite.write({"data/words.txt": "secret-0123456789"})
    suite.configure(dataset={"path": str(suite.root / "cases")})
    with pytest.raises(
        UsageError, match=r"(?s)dataset.path: .*would not exist in a pod.*words.txt: holds the value of MY_TOKEN"
    ):
        packed(suite.root)
    monkeypatch.setattr(bundles, "MAX_FILES", 3)
    with pytest.raises(UsageError, match="over the limit of 3 "):
        packed(suite.root)


def test_a_dry_run_lists_it_and_needs_no_server(project):
    run = project.run("--runner", "evalhub", "--dry-run")
    assert (run.exit_code, run.folder, "cases/b/input.yaml" in run.stdout) == (0, None, True)
    assert "do not go with --runner local" in project.run("--shards", 2).stderr


def test_queue_resources_and_the_models_secret_pass_through(project, packed):
    project.configure(
        evalhub={"queue": "night", "cpu": 4, "memory": "8Gi", "model_url": "https://m/v1", "model_secret": "keys"}
    )
    request = job_request("j", "m", Placement.of(packed(project.root)[1].suite.config.evalhub), Parameters(shards=2))
    assert request["model"] == {"url": "https://m/v1", "name": "m", "auth": {"secret_ref": "keys"}}
    assert [each["hardware_config"] for each in request["benchmarks"]] == [
        {
            "cpu": {"request": "4", "limit": "4"},
            "memory": {"request": "8Gi", "limit": "8Gi"},
            "queue": {"name": "night"},
        }
    ] * 2


@given(st.lists(st.booleans(), max_size=40), st.integers(1, 7))
def test_the_shares_are_even_and_hold_each_open_trial_once(settled, shards):
    rows = [SimpleNamespace(case_id=str(n), is_settled=is_settled) for n, is_settled in enumerate(settled)]
    shares = [share_of(rows, shard, shards) for shard in range(shards)]
    assert sorted(name for share in shares for name in share) == sorted(
        row.case_id for row in rows if not row.is_settled
    )
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "MAX_UNPACKED_FILES"])
def test_an_archive_over_a_limit_is_unpacked_no_further(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(trees, limit, 1)
    (tmp_path / "byte").write_text("x")
    digest = Parcel(files=dict.fromkeys("ab", str(tmp_path / "byte"))).pack(tmp_path / "bundle")
    with pytest.raises(UsageError, match="more than the limit"):
        unpack(tmp_path / "bundle", tmp_path / "pod", digest)
    assert os.listdir(tmp_path / "pod") == ["a"]
