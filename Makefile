PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
LINT_IMPORTS := .venv/import-linter/bin/lint-imports

# Of the gigabytes that torch brings, little is ever imported. So bytecode is made on first use.
OPTIONS := --quiet --no-compile
INSTALL := $(BIN)/pip install --no-warn-conflicts
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test lint gpu-check

install: $(INSTALLED)

# AllenNLP's own pins cannot be met, so setup.cfg lists its needs and it comes without them.
$(INSTALLED): setup.cfg setup.py constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) $(OPTIONS) -c constraints.txt -e '.[dev]'
	$(INSTALL) $(OPTIONS) --no-deps allennlp==2.10.1 allennlp-models==2.10.1
	touch $@

# It needs a newer rich than AllenNLP's cached_path allows, and so an environment of its own.
$(LINT_IMPORTS): constraints.txt | $(INSTALLED)
	$(PYTHON) -m venv .venv/import-linter
	.venv/import-linter/bin/pip install $(OPTIONS) -c constraints.txt import-linter
	touch $@

demo: $(INSTALLED)
	$(BIN)/allennlp train training_configs/demo.jsonnet -s runs/demo --force
	$(BIN)/allennlp predict runs/demo/model.tar.gz fixtures/requests.jsonl

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

gpu-check: $(INSTALLED)
	test -d data/schuster || $(BIN)/allennlp xslot fetch schuster atis
	$(BIN)/pytest tests/training/test_devices.py
	$(BIN)/python benchmarks/gpu.py
	$(BIN)/python benchmarks/speed.py train predict --rounds 1

lint: $(INSTALLED) $(LINT_IMPORTS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=runtime $(LINT_IMPORTS) --no-cache
