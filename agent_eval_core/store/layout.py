"""The names in a run directory."""

from agent_eval_core.config.case_files import INPUT_FILES

MANIFEST = "run_manifest.json"
METADATA = "run_metadata.json"
ROWS = "results.jsonl"
RESULT = "run_result.json"
COLLECTION = "collection.json"
SUMMARY = "summary.yaml"
HTML_REPORT = "report.html"
MARKDOWN_REPORT = "report.md"
DERIVED = (SUMMARY, RESULT, COLLECTION, HTML_REPORT, MARKDOWN_REPORT)
CASES = "cases"
DATASET = "dataset"
LOCK = ".lock"

STDOUT = "stdout.log"
STDERR = "stderr.log"
EVENTS = "events.json"
CONVERSATION = "conversation.log"
MODIFIED = "_modified"
SUBAGENTS = "subagents"
RESERVED_IN_CASE = (RESULT, STDOUT, STDERR, EVENTS, CONVERSATION, MODIFIED, SUBAGENTS, *INPUT_FILES, ".git")
