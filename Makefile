# Needs only Python 3.14 or later. Each target sets up what it uses in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --editable

.PHONY: demo test quick engines lint bench schema pins

demo: $(VENV)/.installed
	$(BIN)/psi-monitor demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

quick: $(VENV)/.installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow" $(ARGS)

# The conformance suite on the engines that are too slow for every change.
engines: $(VENV)/.installed-dev .servers/trino
	PSI_ENGINE=trino $(BIN)/pytest tests/warehouse -k trino $(ARGS)
	PSI_ENGINE=standalone $(BIN)/pytest tests/warehouse -k standalone $(ARGS)

.servers/mysql:
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge mysql-server=8

.servers/trino:
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge trino-server=434

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

schema: $(VENV)/.installed
	$(BIN)/python -m flows.config > config/psi.schema.json

pins: $(BIN)/uv
	echo '# The versions that are tested. Refresh with `make pins`.' > constraints.txt
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal --python-version $$(cat .python-version) \
		--no-header --no-annotate >> constraints.txt

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "Python 3.14 or later is needed: make PYTHON=python3.14")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt uv

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) .
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) '.[dev]'
	touch $@ $(VENV)/.installed
