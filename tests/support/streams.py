"""A `cli` agent's script that prints what Claude Code would."""

import json
from datetime import UTC, datetime, timedelta


def claude_stream(tool_calls, *, result="ok", answer="Done."):
    """Each event comes a second after the one before."""

    def message(kind, content, number=None):
        return {"type": kind, "message": {"id": f"m{number}", "model": "scripted", "content": [content]}}

    lines = [{"type": "system", "subtype": "init", "model": "scripted"}]
    for n in range(tool_calls):
        use = {"type": "tool_use", "id": f"t{n}", "name": "Bash", "input": {"command": f"make step-{n}"}}
        lines += [
            message("assistant", use, n),
            message("user", {"type": "tool_result", "tool_use_id": f"t{n}", "content": result}),
        ]
    lines.append(message("assistant", {"type": "text", "text": answer}, tool_calls))
    start = datetime.now(UTC) + timedelta(minutes=5)
    stamped = (
        {**line, "session_id": "s", "timestamp": (start + timedelta(seconds=n)).isoformat()}
        for n, line in enumerate(lines)
    )
    return "".join(f"{json.dumps(line)}\n" for line in stamped)
