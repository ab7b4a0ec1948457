PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

.PHONY: demo play test lint interop

demo: .venv/.train
	$(BIN)/manille demo

play: .venv/.table
	$(BIN)/manille play

test: lint
	$(BIN)/pytest --numprocesses 2

interop: .venv/.dev
	$(BIN)/nox

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.train: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".[train]"
	touch $@

.venv/.table: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".[table]"
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".[train,table,dataset,openspiel,cluster,dev]"
	touch $@
