PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --editable

.PHONY: demo test lint lab bench

demo: $(VENV)/.core
	test -f demo/weaklab.toml || $(BIN)/weaklab init demo --example
	$(BIN)/weaklab -C demo run
	$(BIN)/weaklab -C demo evaluate
	$(BIN)/weaklab -C demo export demo/labels.jsonl
	$(BIN)/weaklab -C demo report -o demo/report.html
	@echo "The project is in demo/, its labels in demo/labels.jsonl, its report in demo/report.html."

test: $(VENV)/.test
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lab: $(VENV)/.notebook
	$(BIN)/jupyter lab notebooks

bench: $(VENV)/.bench
	for script in $(filter-out %/harness.py,$(wildcard benchmarks/*.py)); do \
		$(BIN)/python $$script || exit 1; \
	done
	$(BIN)/python benchmarks/support/chart.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.%: pyproject.toml | $(BIN)/python
	$(INSTALL) ".[$*]"
	touch $@
