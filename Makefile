# Each target first installs what it needs into .venv. Python 3.11 or later is all it takes.
PYTHON ?= python3
BIN := .venv/bin

# The newest Python for which cvxpy has wheels.
NEWEST_PYTHON ?= python3.14
# The tests that meet a dependency. `make test-oldest ONLY=` runs them all.
ONLY ?= versions
PYTEST := -m pytest -q --numprocesses=auto --maxprocesses=4 --dist=worksteal

.PHONY: verify test test-oldest test-newest derivations figures lint wheel

verify: .venv/base.done  ## verify the breast cancer data
	$(BIN)/tikhonov verify breast-cancer --standardize

test: .venv/dev.done
	$(BIN)/python $(PYTEST)

test-oldest: .venv/dev.done  ## with each dependency at the lowest version that we declare
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/oldest
	$(BIN)/uv pip install --quiet --python .venv/oldest --resolution lowest-direct -r pyproject.toml --extra test
	$(BIN)/uv pip install --quiet --python .venv/oldest --no-deps --editable .
	.venv/oldest/bin/python $(PYTEST) -m '$(ONLY)'

test-newest: .venv/dev.done  ## on the newest Python, with the newest releases
	$(BIN)/uv venv --quiet --clear --no-python-downloads --python $(NEWEST_PYTHON) .venv/newest
	$(BIN)/uv pip install --quiet --python .venv/newest --upgrade --editable '.[test]'
	.venv/newest/bin/python $(PYTEST) -m '$(ONLY)'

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
