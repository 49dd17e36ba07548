"""Builds the judges that need a model from their config."""

import os
from pathlib import Path

from agent_eval_core.config.judges import Judge
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.errors import Problems
from agent_eval_core.hashing import hash_value
from agent_eval_core.judges.agent.judge import AgentJudge
from agent_eval_core.judges.agent.setup import judging_agent
from agent_eval_core.judges.member import Member, condition_of
from agent_eval_core.judges.model.expectations import Expectations
from agent_eval_core.judges.model.grader import Grader
from agent_eval_core.judges.model.llm_judge import LlmJudge
from agent_eval_core.judges.model.prompt import load_prompt
from agent_eval_core.judges.model.provider_options import provider_options
from agent_eval_core.judges.model.scales import Numbers, scale_of
from agent_eval_core.llm.ids import ModelId, parse_model
from agent_eval_core.llm.prices import price
from agent_eval_core.llm.question import Question
from agent_eval_core.options import RunOptions
from agent_eval_core.store.manifest import JudgeInfo


def model_name(judge: Judge, file: ConfigFile) -> str | None:
    return judge.model or file.config.models.judge or os.environ.get("EVAL_JUDGE_MODEL") or None


def model_member(judge: Judge, file: ConfigFile, options: RunOptions, problems: Problems) -> Member:
    config, key, name = file.config, f"judges[{judge.name}]", model_name(judge, file)
    is_agent = bool(judge.agent and judge.agent.model_fields_set)
    is_capped = options.max_cost is not None or bool(config.models.providers.openrouter.budget.run_usd)
    prompt, scale = load_prompt(judge, file, problems, gets_files=is_agent), scale_of(judge)
    model, samples = parse_model(name) if name else None, options.samples or judge.samples
    if isinstance(scale, Numbers) and judge.feedback_type not in ("", "int", "float"):
        problems.warn(f"{key}.feedback_type", f"is not bool, int, float, str or Literal[...], so it is {scale.wanted}")
    grader: Grader
    files: list[Path] = [*prompt.private_files]
    if is_agent or (model and model.provider == "runner"):
        judging = judging_agent(judge, name, file, problems, is_agent=is_agent, is_capped=is_capped)
        grader = AgentJudge(prompt=prompt, scale=scale, samples=samples, judging=judging)
        files += judging.private_files
    else:
        grader = LlmJudge(
            prompt=prompt,
            scale=scale,
            samples=samples,
            model=model,
            format=judge.verdict or config.models.judge_verdict,
            options=provider_options(judge, config, model, problems),
            timeout=judge.timeout or Question.timeout,
        )
        if is_capped and model and not _has_price(model):
            problems.warn(key, f"the price of {model} is not known, so the cost limit does not count its calls")
    definition = judge.model_dump(exclude={"description", "timeout", "model", "samples"})
    info = JudgeInfo(
        name=judge.name,
        judge_type="builtin" if judge.builtin else "agent" if is_agent else "llm",
        description=judge.description,
        score_range=scale.bounds if isinstance(scale, Numbers) else None,
        needs_model=True,
        step=judge.step,
        hash=hash_value([definition, name, samples, prompt.texts, isinstance(grader, AgentJudge) and judging.hash]),
    )
    is_checklist = (judge.builtin or "").rpartition("/")[2] == "expectations"
    return Member(
        info=info,
        python=condition_of(judge),
        model=Expectations(grader) if is_checklist else grader,
        files=tuple(files),
    )


def _has_price(model: ModelId) -> bool:
    """OpenRouter gives the cost with each reply."""
    return model.provider == "openrouter" or price(model, {}) is not None
