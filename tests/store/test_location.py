import pytest

from agent_eval_core.store.location import fetched_path


@pytest.mark.parametrize(
    ("eval_name", "run_id", "expected"),
    [
        ("docs:notes", "main", "docs--notes/main"),
        ("../notes", "../main", "-notes/-main"),
        ("/notes", ".hidden", "-notes/hidden"),
        ("..", "..", "fetched/fetched"),
        ("", "", "fetched/fetched"),
    ],
)
def test_a_fetched_run_lands_in_one_evals_folder(tmp_path, monkeypatch, eval_name, run_id, expected):
    monkeypatch.setenv("AGENT_EVAL_RUNS_DIR", str(tmp_path))
    path = fetched_path(eval_name, run_id)
    assert path == tmp_path / expected
    path.mkdir(parents=True)
    assert fetched_path(eval_name, run_id) == tmp_path / f"{expected}-2"
    assert fetched_path(eval_name, run_id, unless=lambda _: True) == path
