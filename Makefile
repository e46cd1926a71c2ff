PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint benchmarks requirements

run: .venv/.run
	$(BIN)/curve-measures --browser

test: lint
	$(BIN)/python -m tests.browser.install
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/.dev
	$(BIN)/python -m benchmarks

requirements: .venv/.dev
	$(BIN)/uv pip compile pyproject.toml --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.txt

.venv/.run: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt -e .
	touch $@

.venv/.dev: .venv/.run
	$(BIN)/python -m pip install --quiet -r requirements.txt -e '.[dev]'
	touch $@
