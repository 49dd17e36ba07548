import codecs
from pathlib import Path

import pytest

from agent_eval_core.config import documents, limits
from agent_eval_core.errors import UsageError


def parse(text, name="f.yaml"):
    return documents.parse(text if isinstance(text, bytes) else text.encode(), Path(name), as_written=True)


@pytest.mark.parametrize(
    "written", ["no", "Off", "1.10", "007", "1_000", "0x1F", "12:30", "2024-03-01", "2024-13-45", "="]
)
def test_a_scalar_prints_as_written_also_after_a_rewrite(written):
    data = parse(f"value: {written}")
    assert str(data["value"]) == str(parse(documents.dump(data, "f.yaml"))["value"]) == written


def test_scalars_keep_their_meaning():
    assert repr(documents.plain(parse("[no, 1.10, 010, ~]"))) == "[False, 1.1, 8, None]"
    assert str(parse('{"v": 1.10}', "f.json")["v"]) == "1.10"


def test_keys_that_look_like_booleans_are_names():
    assert parse("{on: 1, yes: 2, no: 3, 404: 4}") == {"on": 1, "yes": 2, "no": 3, 404: 4}


def test_the_config_keeps_text_as_written(project, load):
    more = "title: no\nmodels: {skill: 4.10}\ntraces: {stdout: no}\ndescription: 2024-03-01\n"
    project.write({"eval.yaml": (project.root / "eval.yaml").read_text() + more})
    config = load.plan().suite.config
    assert (config.title, config.models.skill, config.description) == ("no", "4.10", "2024-03-01")
    assert config.traces.stdout is False


def test_overriding_a_merged_key_is_no_duplicate():
    data = parse("base: &a {x: 1}\nin: {deep: &b {<<: *a, x: 2}}\nlast: {<<: *b, y: 3}")
    assert (data["in"]["deep"], data["last"]) == ({"x": 2}, {"x": 2, "y": 3})


@pytest.mark.parametrize(("name", "text"), [("f.yaml", "a: é\r\n"), ("f.json", '{"a": "é"}\r\n')])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(name, text, encoding):
    assert parse(text.encode(encoding), name) == {"a": "é"}


def bomb(first, width, height):
    rows = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * width)}]" for n in range(height))
    return "\n".join([f"a0: &a0 {first}", *rows])


BAD = {
    "duplicate": ("f.yaml", "a: 1\nb: 2\na: 3", "line 3: the key 'a' appears twice"),
    "duplicate in JSON": ("f.json", '{"a": 1, "a": 2}', "the key 'a' appears twice"),
    "equal numbers": ("f.yaml", "1.1: a\n1.10: b", "line 2: the key '1.10' equals '1.1'; put both in quotes"),
    "equal in octal": ("f.yaml", "8: a\n010: b", "the key '010' equals '8'"),
    "fence in JSON": ("f.json", "```json\n{}\n```", "line 1: Expecting value; remove the Markdown fence"),
    "comment in JSON": ("f.json", "{\n// why\n}", "JSON has no comments"),
    "empty JSON": ("f.json", "\n", "the file is empty"),
    "tab": ("f.yaml", "a:\n\tb: 1", "indent with spaces"),
    "fence": ("f.yaml", "```yaml\na: 1\n```", "remove the Markdown fence"),
    "no-break space": ("f.yaml", "a:\xa01\nb: 2", "replace the no-break space"),
    "bare Jinja": ("f.yaml", "a: {{ input.x }}", "put the value in quotes"),
    "bare placeholders": ("f.yaml", "a: {x} {y}", "put the value in quotes"),
    "colon": ("f.yaml", "a: Fix this: now", "holds ': ' in quotes"),
    "open quote": ("f.yaml", 'a: 1\nb: "x\nc: 2\n', "from line 2"),
    "two documents": ("f.yaml", "a: 1\n---\nb: 2", "expected a single document"),
    "Python tag": ("f.yaml", "a: !!python/name:os.getcwd", "could not determine a constructor"),
    "wrong tag": ("f.yaml", "a: !!bool maybe", "does not fit its !! tag"),
    "Latin-1": ("f.yaml", b"a: caf\xe9\n", "save the file as UTF-8"),
    "Latin-1 in JSON": ("f.json", b'{"a": "caf\xe9"}', "save the file as UTF-8"),
    "half a pair": ("f.json", '{"a": "\\ud83d"}', "half of a character"),
    "trailing comma": ("f.json", codecs.BOM_UTF8 + b'{"a": 1,}', "line 1"),
    "deep": ("f.yaml", "- " * 50_000, "limit of 100 levels"),
    "deep brackets": ("f.yaml", "[" * 101 + "]" * 101, "limit of 100 levels"),
    "very deep brackets": ("f.yaml", "[" * 50_000, "nest"),
    "deep JSON": ("f.json", "[" * 600 + "]" * 600, "limit of 100 levels"),
    "very deep JSON": ("f.json", "[" * 200_000, "limit of 100 levels"),
    "deep through aliases": ("f.yaml", bomb("x", 1, 1200), "limit of 100 levels"),
    "endless alias": ("f.yaml", "a: &a [*a]", "limit of 100 levels"),
    "many through aliases": ("f.yaml", bomb("x", 10, 9), "aliases expanded"),
    "long through aliases": ("f.yaml", bomb("x" * 10_000, 10, 5), "aliases expanded"),
}


@pytest.mark.parametrize(("name", "text", "said"), BAD.values(), ids=BAD)
def test_a_bad_document_names_its_cause(name, text, said):
    with pytest.raises(UsageError) as raised:
        parse(text, name)
    assert str(raised.value).startswith(f"{name}: cannot be parsed: ")
    assert said in str(raised.value)


@pytest.mark.parametrize("name", ["f.yaml", "f.json"])
def test_the_deepest_document_allowed(name):
    text = "[" * limits.MAX_DEPTH + "]" * limits.MAX_DEPTH
    assert repr(parse(text, name)) == text


def test_a_file_over_the_size_limit_is_not_read(tmp_path):
    with open(tmp_path / "f.yaml", "wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(UsageError, match="larger than the limit of 32 MB"):
        documents.load(tmp_path / "f.yaml")


def test_a_file_without_an_end_is_refused():
    with pytest.raises(UsageError, match="larger than the limit of 32 MB"):
        documents.load(Path("/dev/zero"))


def test_values_are_counted_in_json_but_not_inside_its_texts(monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 10)
    assert parse('["\\\\", "\\"' + "[]," * 20 + '"]', "f.json") == ["\\", '"' + "[]," * 20]
    with pytest.raises(UsageError, match="over the limit of 10 values"):
        parse('["\\\\", ' + "[]," * 20 + "1]", "f.json")


def test_what_only_looks_like_a_date_is_text():
    assert documents.parse(b"due: 2024-13-45", Path("f.yaml")) == {"due": "2024-13-45"}
