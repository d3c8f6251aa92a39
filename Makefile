# Each target first sets up .venv, if it is missing or out of date. See docs/install.md.
PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
READY := .venv/ready

.PHONY: setup demo test test-slow lint format constraints

setup: $(READY)

demo: setup
	$(BIN)/snakemake --cores $(CORES) demo

test: setup
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

test-slow: setup
	$(BIN)/pytest -m slow

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/snakemake --lint

format: setup
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/snakefmt Snakefile workflow/rules

# After a change in pyproject.toml. A pin stays while it is in range, unless named in UPGRADE.
constraints: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --quiet \
		--no-annotate --no-emit-package yt-dlp $(addprefix --upgrade-package=,$(UPGRADE)) \
		--custom-compile-command "make constraints" -o constraints.txt

# Every job is a new process, so all the code is compiled here, once.
$(READY): pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install --python .venv --compile-bytecode -c constraints.txt -e ".[dev]"
	$(BIN)/python -m compileall -q src
	touch $@

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or \
		sys.exit("sedflow needs Python 3.11 to 3.13. Name one: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt uv
