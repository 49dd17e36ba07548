# The base needs Python 3.11.4 or newer. If it lacks git or npm, it also needs apt.
ARG BASE_IMAGE=docker.io/library/python:3.12.12-slim-bookworm
FROM ${BASE_IMAGE}

RUN if ! command -v git || ! command -v npm; then \
      apt-get update && apt-get install -y --no-install-recommends git npm && rm -rf /var/lib/apt/lists/*; \
    fi

ARG CLAUDE_CODE_VERSION=2.1.358
ARG CODEX_VERSION=0.177.4
RUN npm install --global --prefix /usr/local --cache /tmp/npm --no-audit --no-fund \
      "@anthropic-ai/claude-code@${CLAUDE_CODE_VERSION}" "@openai/codex@${CODEX_VERSION}" && rm -rf /tmp/npm

ENV PATH=/opt/agent-eval/bin:$PATH
COPY pyproject.toml requirements.lock /src/
RUN python3 -m venv /opt/agent-eval && pip install --no-cache-dir uv==0.14.0 \
    && uv pip install --no-cache --compile-bytecode -c /src/requirements.lock -r /src/pyproject.toml --python /opt/agent-eval

COPY README.md LICENSE /src/
COPY agent_eval_core /src/agent_eval_core
COPY evalhub_adapter /src/evalhub_adapter
COPY harbor_adapter /src/harbor_adapter
COPY mlflow_plugin /src/mlflow_plugin
RUN uv pip install --no-cache --no-deps --python /opt/agent-eval /src \
    && python -m compileall -q /opt/agent-eval/lib/*/site-packages/agent_eval_core /opt/agent-eval/lib/*/site-packages/*_plugin

# Harbor's agents work in /workspace.
RUN install -d -m 777 /workspace && git config --system safe.directory /workspace

# Nothing belongs to this user and all other writes go to /tmp, so any other UID works as well.
ENV HOME=/tmp USER=agent-eval PYTHONUNBUFFERED=1 \
    DISABLE_TELEMETRY=1 CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 MLFLOW_DISABLE_TELEMETRY=true
WORKDIR /tmp
USER 10001:0
CMD ["agent-eval", "--help"]
