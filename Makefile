PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TORCH := torch==2.13.0

.PHONY: demo test lint types reproduce

demo: $(VENV)/.installed
	$(BIN)/restyle transfer --to civil \
		"The fucking build is broken again, see ci/log.txt. Do you people ever test anything?"
	$(BIN)/restyle transfer --to formal \
		"thx for the report! we'll ship order #5120 tmrw. the other thing's a whole can of worms lol"
	$(BIN)/restyle transfer --to positive "We came on a Tuesday. The soup was AWFUL, and the waiter was rude."

# MIRROR may name a copy of the public files. A stopped run goes on where it was.
reproduce: export RESTYLE_RESULTS = $(CURDIR)/runs/results
reproduce: $(VENV)/.installed
	@echo "This takes about 5 hours on two cores. It trains into runs/, and prints the papers' tables."
	test -d runs/yelp || $(BIN)/restyle data yelp runs/yelp $(if $(MIRROR),--mirror $(MIRROR))
	test -d runs/detox || $(BIN)/restyle data detox runs/detox $(if $(MIRROR),--mirror $(MIRROR))
	mkdir -p runs/results && cp benchmarks/results/published.jsonl runs/results
	$(BIN)/python benchmarks/rlm_outputs.py runs/yelp
	$(BIN)/python benchmarks/other_outputs.py runs/yelp runs/detox
	$(BIN)/python benchmarks/backinfer_paper.py runs/yelp runs/backinfer
	test -d runs/start/stages/fluency || \
		$(BIN)/restyle train --data runs/yelp --output runs/start --keep-stages --overwrite --set epochs=0
	$(BIN)/python benchmarks/ablation_training.py runs/yelp runs/start/stages/fluency runs/ablation
	$(BIN)/python benchmarks/rlm_outputs.py runs/yelp --ablations runs/ablation
	$(BIN)/python benchmarks/tables.py runs/yelp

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
