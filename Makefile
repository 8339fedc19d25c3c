# On Linux, torch comes with gigabytes of CUDA unless TORCH_INDEX names PyTorch's index of CPU builds. See the README.
PYTHON ?= python3
TORCH_INDEX ?=
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
PYTEST := $(BIN)/pytest --numprocesses=auto --dist=loadfile --no-loadscope-reorder

TEMPLATES = $(shell find templates studies saliency analysis docs -name '*.html' -o -name '*.html.jinja')

.PHONY: demo test test-postgres lint format lock messages

demo: .venv/installed
	$(BIN)/secondguess demo $(ARGS)

test: .venv/installed-dev
	$(PYTEST) $(ARGS)

test-postgres: .venv/installed-dev
	$(BIN)/python -m tests.servers $(PYTEST) -m in_process_database $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	biome check --error-on-warnings
	@$(BIN)/djhtml --check --tabwidth 2 $(TEMPLATES)
	@$(BIN)/djlint --lint $(TEMPLATES)

format: .venv/installed-dev
	$(BIN)/ruff format .
	biome format --write
	@$(BIN)/djhtml --tabwidth 2 $(TEMPLATES)

# Gathers participants' strings into studies/locale, and compiles what is translated there. It needs GNU gettext.
messages: .venv/installed
	$(BIN)/secondguess makemessages --all --no-location --no-obsolete --no-wrap --ignore tests --ignore benchmarks
	$(BIN)/secondguess compilemessages --ignore '.*'

# Writes down the versions in .venv. Upgrade there with pip, run the tests, then run this.
lock: .venv/installed-dev
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' | grep -viE '^(nvidia-|cuda-|triton)' > requirements.lock

.venv/installed: pyproject.toml requirements.lock
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(if $(TORCH_INDEX),$(PIP) --no-deps --index-url $(TORCH_INDEX) $$(grep '^torch==' requirements.lock))
	$(PIP) --constraint requirements.lock --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --constraint requirements.lock --editable '.[dev]'
	touch $@
