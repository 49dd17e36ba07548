"""The gate that keeps an agent in the user's own repository to git commands that only read."""

from agent_eval_core.config.execution import ToolHandler

_WORD = r"""(?:"[^"]*"|'[^']*'|[^\s;&|)])++"""
_END = r"[ \t]*(?:$|[;&|)<>`'\"\n]|\d>)"
_WRAPPERS = "env|xargs|sudo|command|exec|eval|time|timeout|nice|nohup|if|then|elif|else|while|until|do"
# Only where a command starts, so that `grep "git commit" docs` passes.
_START = r"""(?:^|[;&|(`{!\n]|\s-l?c\s+["']|\beval\s+["']|\s-exec\s)[ \t]*+"""
_PREFIXES = rf"(?:(?:{_WRAPPERS}|\w+=(?:{_WORD})?|-{_WORD}|\d\w*)[ \t]+)*+"
_OPTIONS = rf"(?:[ \t]+(?:-c|--git-dir|--work-tree|--namespace)[ \t]+{_WORD}|[ \t]+-{_WORD})*+"
_READERS = (
    "annotate|blame|cat-file|check-attr|check-ignore|cherry|count-objects|describe|diff|diff-files|diff-index|diff-tree|"
    "for-each-ref|grep|help|log|ls-files|ls-remote|ls-tree|merge-base|name-rev|range-diff|rev-list|rev-parse|shortlog|"
    "show|show-branch|show-ref|status|var|verify-commit|verify-tag|version|whatchanged"
)
_LISTING = (
    r"(?:[ \t]+(?:-(?-i:[arvn])+\d*|--(?:all|remotes|verbose|show-current|no-color|(?:sort|format)=" + _WORD + ")))*+"
)
_READING_FORMS = (
    rf"(?:{_READERS})(?![\w-])",
    rf"(?:branch|tag|remote){_LISTING}(?:{_END}|[ \t]+(?:-l|--list|--contains|--(?:no-)?merged|--points-at)\b)",
    r"(?:stash|worktree|notes|submodule|remote|config)[ \t]+(?:list|show|status|get|get-url)(?![\w-])",
    rf"config(?:[ \t]+--(?:global|local|system|show-origin))*+[ \t]+(?:--get|--list|-l\b|[\w.-]+{_END})",
    r"reflog(?![ \t]+(?:expire|delete|drop|write))",
)

GIT_GATE = ToolHandler(
    match="git commands that change the repository",
    patterns=["Bash"],
    input_filters=[rf"{_START}{_PREFIXES}(?:[\w./-]*/)?git{_OPTIONS}[ \t]++(?!{'|'.join(_READING_FORMS)})[\w\"'$]"],
)
