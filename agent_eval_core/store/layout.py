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
ANALYSIS = "analysis.md"
DERIVED = (SUMMARY, RESULT, COLLECTION, ANALYSIS, HTML_REPORT, MARKDOWN_REPORT)
CASES = "cases"
DATASET = "dataset"
ARTIFACTS = "artifacts"
HARD_EVALUATION = "hard_evaluation.json"
SOFT_PAYLOAD = "soft_evaluation_payload.json"
MANUAL_REVIEWS = "manual_reviews.json"
HOOKS = "hooks"
BATCHES = "batches"
BATCH_FILES = ("batch.yaml", "case_order.yaml")
LOCK = ".lock"

STDOUT = "stdout.log"
STDERR = "stderr.log"
EVENTS = "events.json"
CONVERSATION = "conversation.log"
PROMPT = "prompt.md"
PATCH = "changes.patch"
VALIDATION_LOG = "validation.{index}.{stream}.log"
CHECK_LOG = "check.{index}.{stream}.log"
MODIFIED = "_modified"
SUBAGENTS = "subagents"
STEPS = "steps"
HOOK_OUTPUTS = "hook_outputs.yaml"
SHARED_BY_BATCH = (STDOUT, STDERR, EVENTS, CONVERSATION, HOOK_OUTPUTS)
RESERVED_IN_CASE = (RESULT, *SHARED_BY_BATCH, PATCH, MODIFIED, SUBAGENTS, STEPS, *INPUT_FILES, ".git")
