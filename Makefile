# Each target does its own set-up, in .venv. They need Python 3.11+, Node 20+ and make.
# Recipes use nothing but Python and npm, so that they also run on Windows.

ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif

PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
STAMP := $(BIN)/python -c "import pathlib, sys; pathlib.Path(sys.argv[1]).touch()"
NODE_MODULES := web/node_modules/.package-lock.json
DESIGNER := src/prepline/server/static/index.html
under = $(foreach path,$(wildcard $1/*),$(path) $(call under,$(path)))

.PHONY: demo test lint format docs lock wheel install web
.NOTPARALLEL:

demo: web .venv/installed
	$(BIN)/python -m prepline demo $(ARGS)

test: install
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)
	cd web && npm run test --if-present

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd web && npm run typecheck
	cd web && npm run lint

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

docs: .venv/installed-dev
	$(BIN)/python -m tools.reference

# Keeps the pins that still fit. ARGS=--upgrade moves them all.
lock: .venv/pyvenv.cfg
	$(PIP) uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--system-certs --no-header --no-annotate --quiet --output-file constraints.txt $(ARGS)

wheel: .venv/pyvenv.cfg
	$(BIN)/python -m pip wheel --no-deps --wheel-dir dist .

install: web .venv/installed-dev

web: $(DESIGNER)

.venv/pyvenv.cfg:
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'Prepline needs Python 3.11 or later. Name one: make PYTHON=python3.12')"
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	@echo Installing Prepline into .venv
	$(PIP) --editable .
	@$(STAMP) $@

# The pip that comes with Python may be too old to know --group.
.venv/installed-dev: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	@echo Installing Prepline, its extras and the development tools into .venv
	$(PIP) pip
	$(PIP) --editable ".[all]" --group dev
	@$(STAMP) $@
	@$(STAMP) .venv/installed

$(NODE_MODULES): web/package-lock.json
	cd web && npm ci --include=dev --no-audit --no-fund

$(DESIGNER): $(NODE_MODULES) $(filter-out web/node_modules,$(wildcard web/*)) $(call under,web/src)
	cd web && npm run build
