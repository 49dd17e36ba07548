"""A value reaches the program unchanged, and is never run."""

import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agent_eval_core.agents.command_line import CommandLine
from agent_eval_core.errors import UsageError

PIECES = [*"'\"`$\\ \n\t{}()*;#&|<>!~é2a,", "$(echo ran)", "`echo ran`", "${HOME}", "{other}", "{prompt}", "\nEOF\n"]
VALUES = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
SCRIPTS = [
    "printf '<%s>' {prompt}",
    "printf '<%s>' \"{prompt}\"",
    "printf '<%s>' '{prompt}'",
    "printf %s \"<{prompt}\"'>'",
    "x={prompt}; printf '<%s>' \"$x\"",
    "# it's {prompt}\nprintf '<%s>' {prompt}",
    'printf %s "$(printf \'<%s>\' "{prompt}")"',
    "printf %s \"`printf '<%s>' {prompt}`\"",
    'x=$(cat <<EOF\n<{prompt}>\nEOF\n); printf %s "$x"',
    "(x=$((1 + (2))); printf '<%s>' {prompt})",
    "unset x; printf '<%s>' \"$x{prompt}\"",
    "printf '<%s>' {prompt}>&1",
    'sh -c \'printf "<%s>" "$1"\' _ {prompt}',
    "bash -c 'printf \"<%s>\" {prompt}'",
    'true && sh -ec "printf \'<%s>\' \\"{prompt}\\"" | cat',
]


def output_of(command, value, folder):
    words = CommandLine(command).fill({"prompt": value, "other": "wrong"})
    return subprocess.run(words, capture_output=True, check=True, cwd=folder).stdout.decode()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("shell")


@pytest.mark.parametrize("shell", [["sh", "-c"], ["env", "bash", "-eo", "pipefail", "-c"]], ids=["sh", "bash"])
@pytest.mark.parametrize("script", SCRIPTS)
@settings(max_examples=20)
@given(value=VALUES)
@example(value="2")
@example(value='it\'s "$(echo ran)" `echo ran` {other} \\')
def test_a_value_in_a_shell_script(folder, shell, script, value):
    assert output_of([*shell, script], value, folder) == f"<{value}>"


@pytest.mark.parametrize(
    "command",
    [
        "printf <%s> {prompt}",
        'printf <%s> \\\n "{prompt}"',
        "printf %s '<{prompt}>'",
        ["printf", "<%s>", "{prompt}"],
        'sh -c \'printf "<%s>" "$0"\' {prompt}',
        'sh -c \'printf "<%s>" "{prompt}"\'',
    ],
)
@settings(max_examples=20)
@given(value=VALUES)
def test_a_value_in_a_command(folder, command, value):
    assert output_of(command, value, folder) == f"<{value}>"


@pytest.mark.parametrize(
    "command",
    [
        ["python3", "-c", "print('{prompt}')"],
        ["node", "-e", "console.log('{prompt}')"],
        ["sh", "-c", "eval echo {prompt}"],
        ["sh", "-c", 'bash -c "echo $HOME {prompt}"'],
        ["sh", "-c", "echo $(({prompt} + 1))"],
        ["sh", "-c", "echo $((({prompt}) + 1))"],
        ["bash", "-c", "(( {prompt} > 1 ))"],
        ["bash", "-c", "sh <<< {prompt}"],
        ["sh", "-c", "cat <<'EOF'\n{prompt}\nEOF"],
        ["sh", "-c", "bash <<EOF\necho {prompt}\nEOF"],
        ["sh", "-c", "python3 - one <<EOF\nprint('{prompt}')\nEOF"],
    ],
)
def test_only_a_plain_word_may_stand_in_code(command):
    assert CommandLine(command).fill({"prompt": "42"})[-1] == command[-1].replace("{prompt}", "42")
    with pytest.raises(UsageError, match="would be run as code"):
        CommandLine(command).fill({"prompt": "it's $(echo ran)"})


def test_the_shells_own_braces_stay(folder):
    script = "prompt=own; echo ${prompt} {a,b} {unknown} | awk '{print}'"
    assert output_of(["bash", "-c", script], "given", folder) == "own a b {unknown}\n"
