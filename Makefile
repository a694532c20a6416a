PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BIOME := npx --yes @biomejs/biome@2.6.11

.PHONY: demo test lint bench installs oldest

demo: $(VENV)/has-base
	@$(BIN)/cutline demo

test: $(VENV)/has-dev $(VENV)/node_modules/axe-core
	wanted="$$(scripts/install_programs.sh)" && \
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile -k "$$wanted"

lint: $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIOME) check --error-on-warnings

bench: $(VENV)/has-bench
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/rules.py

installs: $(VENV)/has-dev
	scripts/check_installs.sh

oldest:
	mkdir -p .venv-oldest
	$(PYTHON) scripts/oldest_versions.py > .venv-oldest/constraints.txt
	PIP_CONSTRAINT=.venv-oldest/constraints.txt $(MAKE) test VENV=.venv-oldest

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# The pages' tests check them for accessibility with it.
$(VENV)/node_modules/axe-core: | $(BIN)/python
	npm install --silent --no-save --prefix $(VENV) axe-core@4.14.1

$(VENV)/has-base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
