"""Says what is wrong with a YAML file, in terms of what its author typed."""

import re

import yaml

_LIKELY_CAUSES = {
    r"^ *\t": "indent with spaces, not tabs",
    r"^```": "remove the Markdown fence",
    r"(^\s*|[:-])\xa0": "replace the no-break space with a plain one",
    r": +(\{\{|\{%|\{[\w-]+\??\}|[`@%])": "put the value in quotes",
    r"^[ -]*[\w-]+: +[^\s\"'{\[].*: ": "put a value that holds ': ' in quotes",
}


def describe(error: yaml.MarkedYAMLError, content: bytes) -> str:
    if not error.problem_mark:
        return str(error)
    line, context = error.problem_mark.line, error.context
    start = error.context_mark.line if error.context_mark else line
    if start != line:
        context = f"{context} from line {start + 1}"
    reason = f"line {line + 1}: {', '.join(filter(None, (context, error.problem)))}"
    if type(error) is yaml.MarkedYAMLError:  # a repeated key, which needs no guess
        return reason
    # The parser often notices a mistake only on the line after it.
    lines = content.decode(errors="replace").split("\n")[max(line - 1, 0) : line + 1]
    causes = (cause for text in lines[::-1] for sign, cause in _LIKELY_CAUSES.items() if re.search(sign, text[:500]))
    return f"{reason}; {cause}" if (cause := next(causes, None)) else reason
