name: release-notes
description: Do the notes list what users will notice, and only that?

execution:
  skill: release-notes
  arguments: "{version}"
  timeout: 180
  max_budget_usd: 0.50
  parallelism: 3

runner:
  type: claude-code

models:
  skill: sonnet

permissions:
  allow:
    - {path: output/, tools: [Write]}
    - {path: CHANGELOG.md, tools: [Edit]}

dataset:
  path: cases
  workspace:
    files: [commits.txt, CHANGELOG.md]

outputs:
  - path: output

judges:
  - name: lists_the_right_changes
    description: Every change that users notice is there, and no other.
    check: |
      import re
      notes = outputs["files"].get("output/notes.md")
      if notes is None:
          return False, "there is no output/notes.md"
      listed = sorted({int(number) for number in re.findall(r"#(\d+)", notes)})
      expected = outputs["annotations"]["listed"]
      return listed == expected, f"listed {listed}, expected {expected}"

  - name: breaking_changes_come_first
    if: annotations.get("breaking")
    check: |
      sections = outputs["files"].get("output/notes.md", "").split("\n## ")[1:]
      first = sections[0] if sections else ""
      leads = first.startswith("Breaking changes") and f"#{outputs['annotations']['breaking']}" in first
      return leads, f"the first section is {first.strip()!r}"

  - name: changelog_is_extended
    description: The new version stands above the earlier one, which is still there.
    check: |
      import re
      changelog = outputs.get("modified_files", {}).get("CHANGELOG.md", "")
      versions = re.findall(r"^## (\S+)", changelog, re.MULTILINE)
      return versions == outputs["annotations"]["changelog"], f"the edited changelog has {versions}"

thresholds:
  lists_the_right_changes: {min_pass_rate: 1.0}
  breaking_changes_come_first: {min_pass_rate: 1.0}
  changelog_is_extended: {min_pass_rate: 1.0}
