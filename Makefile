# Each target first installs what it needs into .venv. Python 3.11 or later is all it takes.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: verify test derivations figures lint wheel

verify: .venv/base.done  ## verify the breast cancer data
	$(BIN)/tikhonov verify breast-cancer --standardize

test: .venv/dev.done
	$(BIN)/pytest -q --numprocesses=auto --maxprocesses=4

derivations: .venv/dev.done  ## check every step of derivations/
	$(BIN)/python -m derivations

figures: .venv/dev.done
	$(BIN)/python -m derivations.figures
	$(BIN)/python docs/picture.py

lint: .venv/dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: .venv/dev.done
	$(BIN)/python -m build --wheel

.venv/base.done: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/dev.done: .venv/base.done
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@
