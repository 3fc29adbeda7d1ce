PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: demo test install lint

demo: .venv/product
	$(BIN)/snakemake --cores $(CORES) --rerun-incomplete --quiet rules host
	@echo && cat results/summary.txt

test: install
	$(BIN)/pytest -n 2 --dist loadgroup -m "not conda and not slow and not slurm" $(PYTEST_ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

install: .venv/tools

.venv/tools: .venv/product
	$(BIN)/pip install --quiet --editable ".[dev]"
	@touch $@

# The package accepts any recent torch. This is the one that it is tested with.
.venv/product: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "cribmt needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0 --editable .
	@touch $@
