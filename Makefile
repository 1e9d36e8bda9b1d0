# Every target sets up what it needs under .venv*/ and .cache/. `make` alone lists them.
PYTHON ?= python3
VENV ?= .venv
PEERS ?= .venv-peers
COMPARED ?= .venv-compared
ENCODERS ?= .venv-encoders
TOOLS ?= .cache/tools
NODES ?= 1
PORT ?= 9092
DURATION ?= 600

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
need = $(or $($(1)),$(error `make $@` needs $(1)=$(2)))

.PHONY: help demo test test-suite test-bounds lint format kafka faults fuzz pipeline deploy-checks bench compare quality model wheels constraints clean

help:
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-14s %s\n", $$1, $$2 }' Makefile

demo: $(VENV)/base.done ## Tag sample news through the real loop, with no Kafka needed
	@$(BIN)/keyx demo $(ARGS)

test: test-suite test-bounds ## Run the tests; those on real Kafka need Java 17 and Maven, and skip without

test-suite: $(VENV)/dev.done
	$(BIN)/pytest -m 'not faults and not deploy and not pipeline' $(ARGS)

test-bounds: $(VENV)/dev.done
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -m properties tests/library tests/worker

lint: $(VENV)/dev.done ## Check style, formatting, layers and types
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/mypy --explicit-package-bases benchmarks deploy

format: $(VENV)/dev.done ## Format the code and sort its imports
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format

kafka: $(VENV)/base.done ## Run Apache Kafka on loopback until Ctrl-C (NODES=1 or 3, PORT=9092)
	@$(BIN)/python -m deploy.kafka --nodes $(NODES) --port $(PORT)

faults: $(VENV)/dev.done ## Run the long fault suite on three Kafka nodes
	KEYX_REQUIRE_ALL=1 $(BIN)/pytest -m faults tests/worker $(ARGS)

fuzz: $(VENV)/fuzz.done ## Fuzz one kind of parser (TARGET=messages, or another of fuzz/; DURATION=600 seconds)
	$(BIN)/python -m fuzz $(call need,TARGET,name) $(DURATION) $(ARGS)

pipeline: $(VENV)/dev.done ## Run PostgreSQL, Kafka Connect and Debezium into the worker
	KEYX_REQUIRE_ALL=1 $(BIN)/pytest -m pipeline tests/worker/test_pipeline.py $(ARGS)

deploy-checks: $(VENV)/dev.done $(TOOLS)/tools.done ## Check the package, image steps, chart, dashboard and alerts
	PATH="$$PATH:$(abspath $(TOOLS))/bin" $(BIN)/pytest -m deploy tests/deploy $(ARGS)

bench: $(VENV)/bench.done $(PEERS)/peers.done ## Time against the peers (NEWS=file.jsonl or DATA=folder; ARGS=--help)
	$(BIN)/python -m benchmarks --peers $(PEERS) $(if $(DATA),--data "$(DATA)") $(if $(NEWS),--news "$(NEWS)") $(value ARGS)

compare: $(VENV)/dev.done $(COMPARED)/compared.done ## Set the tags beside YAKE's, KeyBERT's and spaCy's (DATA=folder)
	$(BIN)/python -m benchmarks.compare "$(call need,DATA,folder)" $(COMPARED)

quality: $(VENV)/dev.done ## Score the methods on labelled articles (DATA=folder)
	$(BIN)/python -m benchmarks.quality "$(call need,DATA,folder)" $(ARGS)
	$(BIN)/python -m benchmarks.published "$(DATA)"
	$(BIN)/python -m benchmarks.words.quality "$(DATA)"
	$(BIN)/python -m benchmarks.forms.quality "$(DATA)"
	$(BIN)/python -m benchmarks.subjects.quality "$(DATA)"

model: $(VENV)/dev.done $(ENCODERS)/encoders.done ## Rebuild the shipped tables and models (DATA=folder)
	@$(INSTALL) --requirement benchmarks/tables-requirements.txt
	$(BIN)/python -m benchmarks.build_tables
	$(BIN)/python -m benchmarks.forms "$(call need,DATA,folder)"
	$(BIN)/python -m benchmarks.words "$(call need,DATA,folder)"
	$(ENCODERS)/bin/python -m benchmarks.subjects "$(call need,DATA,folder)"
	$(BIN)/python -m benchmarks.build_model "$(call need,DATA,folder)" $(ARGS)

wheels: $(VENV)/dev.done ## Check that every supported system installs from wheels
	sh deploy/check-wheels.sh $(BIN)/python

constraints: $(VENV)/dev.done ## Pin the dependencies again (ARGS=--upgrade takes the newest)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate $(ARGS) \
		--extra dev pyproject.toml benchmarks/requirements.txt --output-file constraints.txt

clean: ## Delete everything that make has set up
	rm -rf $(VENV) $(PEERS) $(COMPARED) $(ENCODERS) .cache build dist *.egg-info
	find . -name __pycache__ -prune -exec rm -rf {} +

$(BIN)/pip $(PEERS)/bin/pip $(COMPARED)/bin/pip $(ENCODERS)/bin/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) and sys.exit(); sys.exit("Python 3.11 or newer is needed: try make PYTHON=python3.13")'
	@$(PYTHON) -m venv $(dir $(@D))

$(VENV)/base.done: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing keyx-stream into $(VENV)"
	@$(INSTALL) --editable .
	@touch $@

$(VENV)/dev.done: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing keyx-stream and its test tools into $(VENV)"
	@$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/base.done

$(VENV)/bench.done: benchmarks/requirements.txt $(VENV)/dev.done
	@$(INSTALL) --requirement $<
	@touch $@

$(VENV)/fuzz.done: fuzz/requirements.txt $(VENV)/dev.done
	@$(INSTALL) --requirement $<
	@touch $@

# The peers live apart: yake is under the AGPL, and Quix Streams pins other versions than ours.
$(PEERS)/peers.done: benchmarks/peers/requirements.txt | $(PEERS)/bin/pip
	@echo "Installing the peers into $(PEERS)"
	@$(PEERS)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

# torch is large, so what needs it stays out of the other environments.
$(COMPARED)/compared.done: benchmarks/peers/compared-requirements.txt | $(COMPARED)/bin/pip
	@echo "Installing KeyBERT, spaCy and yake-rust into $(COMPARED)"
	@$(COMPARED)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@$(COMPARED)/bin/python -m spacy download en_core_web_sm
	@touch $@

$(ENCODERS)/encoders.done: benchmarks/subjects/requirements.txt constraints.txt | $(ENCODERS)/bin/pip
	@echo "Installing torch and transformers into $(ENCODERS)"
	@$(ENCODERS)/bin/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt \
		--requirement $< --editable '.[all]'
	@touch $@

$(TOOLS)/tools.done: deploy/install-tools.sh
	bash $< $(abspath $(TOOLS))
	@touch $@
