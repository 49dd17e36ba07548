PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
UV := $(BIN)/uv
AGENTS := tests/system/agents
TOOLS := $(CURDIR)/.tools
HARBOR := $(CURDIR)/.harbor
PEERS := $(CURDIR)/.peers

export MLFLOW_DISABLE_TELEMETRY := true

.PHONY: demo test test-system test-charts cluster-tools test-cluster lint format bench lock

demo: $(VENV)/installed ## Run and track the example that needs no key
	cd examples/triage && ../../$(BIN)/agent-eval run

test: $(VENV)/installed ## The tests that need only Python and git
	$(BIN)/pytest -q -n auto --ignore tests/system --ignore tests/charts --ignore tests/cluster

test-system: $(VENV)/installed $(AGENTS)/node_modules $(HARBOR)/installed ## The real agents, browser, database and Harbor; needs npm, Chromium, PostgreSQL and micromamba
	$(BIN)/pytest -q -n auto tests/system

test-charts: $(VENV)/installed $(TOOLS)/installed ## The Helm charts against a real API server; needs micromamba
	PATH="$(TOOLS)/bin:$$PATH" $(BIN)/pytest -q tests/charts

cluster-tools: $(VENV)/installed $(AGENTS)/node_modules $(HARBOR)/installed $(TOOLS)/node-installed

test-cluster: cluster-tools ## The whole service in real pods; needs root and Debian
	TOOLS="$(TOOLS)" tests/cluster/run.sh

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/installed
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: $(VENV)/installed $(PEERS)/installed ## Needs Chromium and micromamba
	$(BIN)/python -m benchmarks

lock: $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate --extra dev --extra harbor pyproject.toml -o requirements.lock

$(UV):
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11, 4) and "agent-eval needs Python 3.11.4 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet uv==0.14.0

$(VENV)/installed: pyproject.toml requirements.lock | $(UV)
	$(UV) pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements.lock -e .
	touch $@

$(TOOLS)/installed:
	micromamba create --quiet --yes --prefix $(TOOLS) -c conda-forge \
		kubernetes-server=1.34.3 kubernetes-client=1.34.3 kubernetes-helm=4.2.0 etcd=3.4.16
	touch $@

$(TOOLS)/node-installed: $(TOOLS)/installed
	micromamba create --quiet --yes --prefix $(TOOLS)/node -c conda-forge podman=5.8.2 runc=1.4.1 cni-plugins=1.3.0
	cd $(TOOLS) && apt-get download -qq containerd debootstrap && for package in *.deb; do dpkg -x $$package debian && rm $$package; done
	touch $@

# Harbor needs Python 3.12.
$(HARBOR)/installed: pyproject.toml requirements.lock | $(UV)
	test -d $(HARBOR) || micromamba create --quiet --yes --prefix $(HARBOR) -c conda-forge python=3.12
	$(UV) pip install --quiet --python $(HARBOR)/bin/python -c requirements.lock -e '.[harbor]' podman-compose==1.5.0
	touch $@

# The tools that the benchmarks compare us with. promptfoo needs Node 22.
$(PEERS)/installed: | $(UV)
	micromamba create --quiet --yes --prefix $(PEERS)/node -c conda-forge nodejs=22.22.2
	PATH="$(PEERS)/node/bin:$$PATH" npm install --prefix $(PEERS) --no-audit --no-fund --ignore-scripts promptfoo@0.126.0
	$(UV) venv --quiet --clear --python $(BIN)/python $(PEERS)/python
	$(UV) pip install --quiet --compile-bytecode --python $(PEERS)/python inspect-ai==0.3.299
	touch $@

$(AGENTS)/node_modules: $(AGENTS)/package.json
	npm install --prefix $(AGENTS) --no-audit --no-fund --no-package-lock
	touch $@
