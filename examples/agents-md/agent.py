"""Stands in for a coding agent: it does what the prompt says, and what AGENTS.md tells it to."""

import json
import os
import re
import sys
from pathlib import Path

prompt, guidance, library = sys.stdin.read(), Path("AGENTS.md").read_text(), Path("units.py")
name, factor = re.search(r"(\w+_to_\w+).*factor ([\d.]+\d)", prompt).groups()
function = f"def {name}(value):\n    return value * {factor}\n"
code, count = re.subn(rf"def {name}\(.*\n.*\n", function, library.read_text())
library.write_text(code if count else f"{code}\n\n{function}")
if not count and "README.md" in guidance:
    with open("README.md", "a") as readme:
        readme.write(f"- {name}\n")

usage = {"prompt_tokens": len((prompt + guidance).split()), "completion_tokens": len(function.split())}
Path(os.environ["CONTEXT_EVAL_TELEMETRY_FILE"]).write_text(json.dumps(usage))
