"""A rule-based triage agent: reads issue.md, and writes its labels and a first reply."""

import json
import re
import sys
from pathlib import Path

KINDS = {
    "security": r"\b(password|token|inject\w*|xss|vulnerab\w*|leak\w*)\b",
    "bug": r"\b(crash\w*|traceback|error|broken|fails?|exception)\b",
    "docs": r"\b(readme|docs?|typo|tutorial)\b",
    "feature": r"\b(would be|could you add|support for|wish|please add)\b",
}
URGENT = r"\b(production|data loss|all users|everyone)\b"
REPLIES = {
    "security": "Please send the details to our security contact, and not here.",
    "bug": "Which version is this, and what are the steps to reproduce it?",
    "docs": "We will correct the page.",
    "feature": "What would you use this for?",
    "question": "The discussion forum is the best place for this.",
}


def main(reporter, output):
    text = Path("issue.md").read_text(encoding="utf-8").lower()
    kind = next((kind for kind, pattern in KINDS.items() if re.search(pattern, text)), "question")
    is_urgent = kind == "security" or (kind == "bug" and bool(re.search(URGENT, text)))
    (output / "triage.json").write_text(json.dumps({"kind": kind, "urgent": is_urgent}))
    (output / "reply.md").write_text(f"Thank you, {reporter}. {REPLIES[kind]}\n", encoding="utf-8")
    print(f"Labelled as {kind}.")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
