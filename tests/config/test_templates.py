from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_eval_core.config import documents
from agent_eval_core.config.templates import render
from agent_eval_core.errors import UsageError

TEXT = b"{word: ' a  b ', my-key: k, zero: 0, flag: no, v: 1.10, none: ~, blank: ' ', items: [x, z], 7: seven}"
INPUT = documents.parse(TEXT, Path("input.yaml"), as_written=True)


@pytest.mark.parametrize(
    ("template", "text"),
    [
        (" <{word}>\n\n {my-key} {7} ", "<a  b>\n\n k seven"),
        ("{zero} {flag} {v}", "0 no 1.10"),
        ("[{gone?}{none?}{blank?}{zero?}]", "[0]"),
        ('{"json": 1} { word } {} $HOME', '{"json": 1} { word } {} $HOME'),
        ("{{ input.v }} {{ input['my-key'] }}{{ input.none }}", "1.10 k"),
        ("{% for item in input.items %}{{ item }}{% endfor %}", "xz"),
        ("{% if input.flag %}on{% else %}off{% endif %} {{ input.flag | tojson }}", "off false"),
        ("{{ input.gone | default('d') }} {{ input.get('gone', 'e') }}", "d e"),
    ],
)
def test_rendering(template, text):
    assert render(template, INPUT) == text


@pytest.mark.parametrize(
    ("template", "said"),
    [
        ("{wrod} {none}", "did you mean 'word'.*\n.*'none' is blank"),
        ("{blank}", "'blank' is blank"),
        ("{{ input.wrod }}", "'wrod' is not defined; did you mean 'word'"),
        ("{{ input.values }}", "'values' is not defined"),
        ("{{ word }}", "fields are under input"),
        ("a\n{% if %}", "line 2 of the template"),
        ("{{ 1 / input.zero }}", "ZeroDivisionError"),
    ],
)
def test_mistakes(template, said):
    with pytest.raises(UsageError, match=said):
        render(template, INPUT)


@given(st.lists(st.sampled_from(["{b}", "{{ 1 }}", "{%", "<&'\"", "\\1", "\r\n"]) | st.text()).map("".join))
def test_a_value_is_never_rendered_again(value):
    assert render("[{a?}]", {"a": value, "b": "x"}) == f"[{value.strip()}]"
    assert render("[{{ input.a }}]", {"a": value}) == f"[{value}]"
