PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The versions to install. Only `make newest` leaves this empty, and takes what is newest today.
CONSTRAINTS ?= constraints/tested.txt
PINNED := PIP_CONSTRAINT=$(CONSTRAINTS) PIP_BUILD_CONSTRAINT=$(CONSTRAINTS)
BIOME := npx --yes @biomejs/biome@2.6.11

# Some tests of every package, with no browser, Java, PostgreSQL or long simulation.
QUICK := src tests/released tests/test_boosting.py \
	$(addprefix tests/core/test_,expressions.py labels.py) \
	$(addprefix tests/sources/,test_inputs.py files/test_awkward.py files/test_columns.py) \
	$(addprefix tests/metrics/test_,brute_force.py thresholds.py) \
	$(addprefix tests/rules/test_,actions.py queue.py) \
	tests/fitting/test_ranking.py tests/assessment/test_blocked.py tests/evidence/test_logs.py \
	$(addprefix tests/policy/test_,formats.py live.py production_commands.py) \
	$(addprefix tests/results/test_,cautions.py plain_speaking.py triage.py) \
	$(addprefix tests/present/test_,figures.py names.py) \
	tests/present/plotting/test_plot.py \
	tests/api/test_wrong_spellings.py tests/cli/test_labels_flags.py tests/sklearn

CUTLINE_PROGRAMS ?= $(HOME)/.cache/cutline

.PHONY: demo quick trino mariadb dbt test lint bench installs oldest newest

demo: $(VENV)/has-base
	@$(BIN)/cutline demo

quick: $(VENV)/has-dev
	CUTLINE_EXAMPLES=10 CUTLINE_REFERENCE= OPENBLAS_NUM_THREADS=1 \
	$(BIN)/pytest -q -n 2 --dist loadfile $(QUICK)

test: $(VENV)/has-dev $(VENV)/node_modules/axe-core
	wanted="$$(scripts/install_programs.sh)" && \
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile -k "$$wanted"

# Trino takes 1.4 GB, so it is left out of the other tests.
trino: $(VENV)/has-dev $(CUTLINE_PROGRAMS)/trino-server
	$(PINNED) $(BIN)/python -m pip install --quiet trino
	CUTLINE_TRINO=1 $(BIN)/pytest -q tests/policy -k trino

$(CUTLINE_PROGRAMS)/trino-server:
	micromamba create -qy -p $@ -c conda-forge trino-server

# Debian's MariaDB brings a mysqld of its own, so only this target installs it.
mariadb: $(VENV)/has-dev
	scripts/install_programs.sh --mariadb
	CUTLINE_MARIADB=1 $(BIN)/pytest -q tests/policy -k mariadb

# dbt pins many libraries, so it gets an environment of its own. From 1.12, installing it fetches
# a parser from outside the package index.
dbt: $(VENV)/has-dev $(CUTLINE_PROGRAMS)/dbt/bin/dbt
	CUTLINE_DBT=$(CUTLINE_PROGRAMS)/dbt/bin/dbt $(BIN)/pytest -q tests/policy -k dbt

$(CUTLINE_PROGRAMS)/dbt/bin/dbt:
	$(PYTHON) -m venv $(CUTLINE_PROGRAMS)/dbt
	$(CUTLINE_PROGRAMS)/dbt/bin/python -m pip install --quiet dbt-duckdb "dbt-core<1.12"

lint: $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIOME) check --error-on-warnings

bench: $(VENV)/has-bench
	$(BIN)/python benchmarks/printed.py
	$(BIN)/python benchmarks/fast_paths.py
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/rules.py

installs: $(VENV)/has-dev
	scripts/check_installs.sh

oldest:
	$(MAKE) quick VENV=.venv-oldest CONSTRAINTS=constraints/oldest.txt

newest:
	rm -rf .venv-newest
	$(MAKE) quick VENV=.venv-newest CONSTRAINTS= PYTHON="$$(scripts/newest_python.sh)"

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# The pages' tests check them for accessibility with it.
$(VENV)/node_modules/axe-core: | $(BIN)/python
	npm install --silent --no-save --prefix $(VENV) axe-core@4.14.1

$(VENV)/has-base: pyproject.toml $(CONSTRAINTS) | $(BIN)/python
	$(PINNED) $(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/has-%: pyproject.toml $(CONSTRAINTS) | $(BIN)/python
	$(PINNED) $(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
