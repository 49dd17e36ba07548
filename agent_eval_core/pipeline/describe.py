"""Writes a plan down as a manifest."""

import json
import os
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

from agent_eval_core.clock import now
from agent_eval_core.conditions import Condition
from agent_eval_core.config.load import ConfigFile, config_from
from agent_eval_core.errors import Problems
from agent_eval_core.hashing import hash_value
from agent_eval_core.pipeline.preflight import git_commit
from agent_eval_core.plan import Plan
from agent_eval_core.redaction import Redactor, without_password
from agent_eval_core.store.manifest import ConditionInfo, Manifest, Metadata


def manifest_of(plan: Plan, run_id: str, redactor: Redactor) -> Manifest:
    suite = plan.suite
    return Manifest(
        run_id=run_id,
        eval_name=suite.file.eval_name,
        plan_hash=plan.hash,
        dataset_hash=hash_value([(case.id, case.input_hash, case.answers_hash) for case in suite.cases]),
        options=redactor.fresh().value(plan.options.remembered()),
        execution_mode=suite.config.execution.mode,
        trials=plan.repetitions,
        is_subset=suite.is_subset,
        conditions=list(map(_condition_info, plan.conditions)),
        judging=suite.panel.judging,
        case_matrix=[trial.planned for trial in plan.trials],
        **config_fields(suite.file, redactor),
    )


def config_fields(file: ConfigFile, redactor: Redactor) -> dict[str, Any]:
    """The manifest's fields that follow from the config alone."""
    config = file.config
    written = config.model_dump(mode="json", by_alias=True, exclude_unset=True, fallback=str)
    if (tracking := file.tracking) and tracking.tracking_uri:
        written["mlflow"]["tracking_uri"] = uri = without_password(tracking.tracking_uri)
        tracking = tracking.model_copy(update={"tracking_uri": uri})
    return {
        "title": config.title,
        "description": config.description,
        "config": json.loads(redactor.fresh().text(json.dumps(written))),
        "config_hash": hash_value(written),
        "config_chain": [os.path.relpath(path, file.project_root) for path in file.chain],
        "mlflow": tracking,
    }


def stored_config(manifest: Manifest, problems: Problems) -> ConfigFile:
    """The run's own copy of its config."""
    chain = tuple(Path(path).resolve() for path in manifest.config_chain)
    return replace(config_from(manifest.config, chain, Path.cwd(), problems), is_copy=True)


def metadata_of(plan: Plan, run_id: str, agent_version: str) -> Metadata:
    return Metadata(
        run_id=run_id,
        created_at=now(),
        agent_eval_version=metadata.version("agent-eval-platform"),
        agent_version=agent_version,
        git_commit=git_commit(plan.suite.file.project_root),
    )


def _condition_info(condition: Condition) -> ConditionInfo:
    setup = condition.setup
    return ConditionInfo(
        name=condition.name,
        levels=dict(condition.levels),
        variant_hash=condition.hash,
        agent=setup.runner.type,
        skill=setup.skill,
        arguments=condition.steps[0].template,
        model=setup.model,
        subagent_model=setup.subagent_model,
        effort=setup.runner.effort,
        timeout_s=setup.timeout,
        max_budget_usd=setup.max_budget_usd,
    )
