"""Writes a plan down as a manifest."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

from agent_eval_core.clock import now
from agent_eval_core.conditions import Condition
from agent_eval_core.config.load import ConfigFile, config_from
from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.errors import Problems
from agent_eval_core.hashing import hash_value
from agent_eval_core.pipeline import context_eval_keys
from agent_eval_core.pipeline.preflight import git_commit
from agent_eval_core.plan import Plan
from agent_eval_core.redaction import Redactor, without_password
from agent_eval_core.store.manifest import ConditionInfo, Manifest, Metadata, Pins


def manifest_of(plan: Plan, run_id: str, redactor: Redactor) -> Manifest:
    suite, matrix = plan.suite, plan.suite.config.matrix
    conditions = [_condition_info(each, suite.config) for each in plan.conditions]
    pins = suite.source.pins if suite.source else None
    return Manifest(
        run_id=run_id,
        eval_name=suite.file.eval_name,
        plan_hash=plan.hash,
        dataset_hash=hash_value([(case.id, case.input_hash, case.answers_hash) for case in suite.cases]),
        options=redactor.fresh().value(plan.options.remembered()),
        execution_mode=suite.config.execution.mode,
        trials=plan.repetitions,
        is_subset=suite.is_subset,
        conditions=conditions,
        judging=suite.panel.judging,
        pins=pins,
        case_matrix=[trial.planned for trial in plan.trials],
        **config_fields(suite.file, redactor, conditions, pins),
        **(dict(matrix.analysis) if matrix and matrix.analysis else {}),
        **redactor.fresh().value(context_eval_keys.of_manifest(plan)),
    )


def config_fields(
    file: ConfigFile, redactor: Redactor, conditions: Sequence[ConditionInfo], pins: Pins | None
) -> dict[str, Any]:
    """The manifest's fields that follow from the config."""
    config = file.config
    written = config.model_dump(mode="json", by_alias=True, exclude_unset=True, fallback=str)
    if (tracking := file.tracking) and tracking.tracking_uri:
        written["mlflow"]["tracking_uri"] = uri = without_password(tracking.tracking_uri)
        tracking = tracking.model_copy(update={"tracking_uri": uri})
    return {
        "title": config.title,
        "description": config.description,
        "config": json.loads(redactor.fresh().text(json.dumps(written))),
        "config_hash": hash_value(_by_content(written, conditions, pins)),
        "config_chain": [os.path.relpath(path, file.project_root) for path in file.chain],
        "mlflow": tracking,
    }


def _by_content(written: dict[str, Any], conditions: Sequence[ConditionInfo], pins: Pins | None) -> dict[str, Any]:
    """Commits and the overlays' content stand in for the keys that say where things are."""
    content = {"repo": pins and pins.commits, "variants": {each.name: each.overlay_hash for each in conditions}}
    return {key: content.get(key, value) for key, value in written.items() if key not in ("output_dir", "tasks")}


def stored_config(manifest: Manifest, problems: Problems) -> ConfigFile:
    """The run's own copy of its config."""
    chain = tuple(Path(path).resolve() for path in manifest.config_chain)
    return replace(config_from(manifest.config, chain, Path.cwd(), problems), is_copy=True)


def metadata_of(plan: Plan, manifest: Manifest, agent_version: str, redactor: Redactor) -> Metadata:
    return Metadata(
        run_id=manifest.run_id,
        created_at=now(),
        agent_eval_version=metadata.version("agent-eval-platform"),
        agent_version=agent_version,
        git_commit=git_commit(plan.suite.file.project_root),
        **redactor.fresh().value(context_eval_keys.of_metadata(plan, manifest)),
    )


def _condition_info(condition: Condition, config: EvalConfig) -> ConditionInfo:
    setup, arm = condition.setup, condition.arm
    return ConditionInfo(
        name=condition.name,
        levels=arm.levels,
        is_control=arm.is_control,
        control=arm.control.name if arm.control else None,
        description=config.variants[arm.variant].description if arm.variant else "",
        variant_hash=condition.hash,
        overlay_hash=condition.overlays.content_hash,
        network=setup.profile.network if setup.profile else None,
        agent=condition.steps[0].agent.name,
        skill=setup.skill,
        arguments=condition.steps[0].template,
        model=setup.model,
        subagent_model=setup.subagent_model,
        effort=setup.runner.effort,
        timeout_s=setup.timeout,
        max_budget_usd=setup.max_budget_usd,
    )
