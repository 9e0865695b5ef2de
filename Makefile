PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TORCH := torch==2.13.0

.PHONY: demo test lint types reproduce

demo: $(VENV)/.installed
	$(BIN)/restyle transfer --to civil \
		"The fucking build is broken again, see ci/log.txt. You are useless and everyone hates you."
	$(BIN)/restyle transfer --to formal \
		"thx for the report! we'll ship order #5120 tmrw. the other thing's a whole can of worms lol"
	$(BIN)/restyle transfer --to positive "We came on a Tuesday. The soup was AWFUL, and the waiter was rude."

# MIRROR may name a copy of the public files. A stopped run goes on where it was.
reproduce: $(VENV)/.installed
	$(BIN)/python benchmarks/reproduce.py runs $(if $(MIRROR),--mirror $(MIRROR))

test: lint types
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy and import-linter can't follow setup.py's mapping, so they read a copy in the installed shape.
types: $(VENV)/.installed-dev
	rm -rf build/typed && mkdir -p build/typed/restyle
	cp -p src/restyle/*.py build/typed/restyle/
	tar -c $$(find $(dir $(wildcard */__init__.py)) -name '*.py') | tar -x -C build/typed/restyle
	PYTHONPATH=build/typed $(BIN)/lint-imports --no-cache
	MYPYPATH=build/typed $(BIN)/mypy -p restyle

$(VENV)/.installed: pyproject.toml setup.py
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python .ci/install_torch.py $(TORCH)
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/pip install -q -e ".[demo,dev,serve]"
	touch $@
