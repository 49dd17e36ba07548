PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
UV := $(BIN)/uv
AGENTS := tests/system/agents

export MLFLOW_DISABLE_TELEMETRY := true

.PHONY: demo test test-system lint format bench lock

demo: $(VENV)/installed ## Run and track the example that needs no key
	cd examples/triage && ../../$(BIN)/agent-eval run

test: $(VENV)/installed ## The tests that need only Python and git
	$(BIN)/pytest -q -n auto --ignore tests/system

test-system: $(VENV)/installed $(AGENTS)/node_modules ## The real agents, browser and database; needs npm, Chromium and PostgreSQL
	$(BIN)/pytest -q -n auto tests/system

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/installed
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: $(VENV)/installed
	$(BIN)/python -m benchmarks

lock: $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate --extra dev pyproject.toml -o requirements.lock

$(UV):
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "agent-eval needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet uv==0.14.0

$(VENV)/installed: pyproject.toml requirements.lock | $(UV)
	$(UV) pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements.lock -e .
	touch $@

$(AGENTS)/node_modules: $(AGENTS)/package.json
	npm install --prefix $(AGENTS) --no-audit --no-fund --no-package-lock
	touch $@
