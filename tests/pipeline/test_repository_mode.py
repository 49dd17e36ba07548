import subprocess

import pytest


@pytest.fixture
def repository(project):
    project.write({"docs/guide.md": "The guide.", "output/old.md": "stale"})
    project.checks(read="return outputs['stdout'] == 'The guide.' and not outputs['files'], ''")
    execution = {"prompt": "{word}", "arguments": None, "parallelism": 4}
    project.configure(runner={"workspace_mode": "repo"}, execution=execution)
    subprocess.run(
        "git init -q && git add . && git -c user.name=t -c user.email=t@t commit -qm x",
        shell=True,
        cwd=project.root,
        check=True,
    )
    project.agent("cat docs/guide.md")
    return project


def test_the_agent_runs_in_the_project_and_older_files_are_not_its_outputs(repository):
    run = repository.run("--cleanup-policy", "always")
    assert (run.exit_code, run.values("read"), repository.calls) == (0, {"a": True, "b": True}, ["project"] * 2)
    status = subprocess.check_output(["git", "status", "--porcelain"], cwd=repository.root, text=True)
    assert status == " M agent.sh\n"


@pytest.mark.parametrize("change", ["touch new.txt", "echo more >> docs/guide.md", "git checkout -qb other"])
def test_any_change_fails_the_trial(repository, change):
    repository.write({"docs/guide.md": "Already modified."})
    repository.agent(change)
    run = repository.run("--cases", "a")
    assert (run.exit_code, run.row["exit_code"], run.row["repo_modified"]) == (1, 1, True)


def test_leftovers_stop_the_run_until_they_are_cleaned(repository):
    repository.write({"tmp/answer.txt": "old"})
    assert (repository.run().exit_code, repository.calls) == (2, [])
    assert repository.run("--clean", "--force").exit_code == 0


def test_it_needs_git_and_a_prompt(project):
    skill = project.run(runner={"workspace_mode": "repo"})
    assert (skill.exit_code, "the agent gets copies instead" in skill.stderr) == (0, True)
    assert "git repository" in project.run(execution={"prompt": "{word}"}).stderr
