"""The keys that readers of context-eval's `run_manifest.json` and `run_metadata.json` look for."""

import os
from typing import Any

from agent_eval_core.plan import Plan
from agent_eval_core.store.manifest import Manifest

_Keys = dict[str, Any]


def of_manifest(plan: Plan) -> _Keys:
    suite = plan.suite
    firsts = {trial.case.id: trial for trial in plan.trials if trial.case.task}.values()
    return {
        "manifest_schema_version": "1",
        "config_path": os.path.relpath(suite.file.path, suite.file.project_root),
        "cleanup_policy": plan.options.cleanup_policy,
        "jobs": plan.parallelism,
        "case_count": len(plan.trials),
        "tasks": [
            {
                "id": trial.case.id,
                **{key: getattr(trial.case.task, key) for key in ("title", "category", "difficulty")},
                **trial.planned.model_dump(include={"repo_ref", "task_hash"}),
            }
            for trial in firsts
        ],
        "variants": [
            {"name": name, "description": variant["description"], "variant_hash": variant["hash"]}
            for name, variant in _variants(plan).items()
        ],
        **({"agents": _agents(plan)} if suite.config.agents else {}),
    }


def of_metadata(plan: Plan, manifest: Manifest) -> _Keys:
    repo, agents = plan.suite.config.repo, _agents(plan)
    return {
        "schema_version": "1",
        "context_eval_version": "0.1.3",
        "config_hash": manifest.config_hash,
        "config_path": manifest.config_chain[-1],
        "repo": repo and repo.model_dump(),
        "agent": next(iter(agents), None),
        "agents": agents,
        "variants": _variants(plan),
    }


def _agents(plan: Plan) -> list[_Keys]:
    profiles = {profile.name: profile for each in plan.conditions if (profile := each.setup.profile)}
    return [profile.model_dump(exclude={"prompt_template"}) for profile in profiles.values()]


def _variants(plan: Plan) -> dict[str, _Keys]:
    """Each with the hash of its first condition."""
    described, variants = plan.suite.config.variants, dict[str, _Keys]()
    for each in plan.conditions:
        if name := each.arm.variant:
            variants.setdefault(name, {"description": described[name].description, "hash": each.hash})
    return variants
