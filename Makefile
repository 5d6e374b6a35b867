PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
BENCHMARKS := kernels start_up serving methods analyses scale reading grade_stage cells multiomic subtypes trajectory \
	accuracy intervals platforms secretome auto soak

.PHONY: install demo test test-slow test-container lint bench

install: .venv/installed

demo: .venv/installed
	$(BIN)/prognosig demo

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile -m "not slow"

test-slow: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile -m slow

test-container: .venv/installed
	scripts/check_container.sh

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py || exit; done

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14))' \
		|| { echo 'Prognosig needs Python 3.14. Install it, or name it: make PYTHON=PATH'; exit 1; }
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing packages into .venv; this takes a few minutes the first time."
	$(PIP) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing packages and test tools into .venv; this takes a few minutes the first time."
	$(PIP) --editable ".[dev]"
	@touch .venv/installed $@
