PYTHON ?= python3
VENV ?= .venv
# The tests mostly wait, so more workers than cores still pays.
WORKERS ?= 6
GUESTS ?= 2
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable

.PHONY: help demo cluster-demo test slow-test cluster-test system-test guest chaos bench lint generated

help:
	@echo 'make demo       run a few jobs in a scratch home'
	@echo 'make test       run the tests; ARGS="-k cron" goes to pytest'
	@echo 'make slow-test  run the browser tests, and others that take long'
	@echo 'make cluster-demo, make cluster-test  the same on PostgreSQL, with daemons and workers'
	@echo 'make system-test  test the service under systemd, in a Debian guest; needs root'
	@echo 'make guest      boot such a guest, to try things by hand'
	@echo 'make chaos      check the promises through 1,000 faults; ARGS="--seed 2"'
	@echo 'make bench      measure against APScheduler and xargs; ARGS="burst --rounds 5"'
	@echo 'make lint       check style, types and imports'
	@echo 'make generated  rewrite completions/, man/ and the command and settings references'

demo: $(VENV)/.product
	@sh docs/demo.sh "$(BIN)"

test: $(VENV)/.test
	$(BIN)/python -m pytest -n $(WORKERS) --dist worksteal -m 'not slow' $(ARGS)

slow-test: $(VENV)/.test
	$(BIN)/python -m pytest -n $(WORKERS) --dist worksteal -m slow $(ARGS)

cluster-demo: $(VENV)/.cluster
	@sh docs/cluster-demo.sh "$(BIN)"

cluster-test: $(VENV)/.test
	$(BIN)/python -m pytest -n $(WORKERS) --dist worksteal --postgres $(ARGS)

# Each guest keeps a core busy. A group is the tests that share a guest.
system-test: $(VENV)/.test
	$(BIN)/python -m pytest -n $(GUESTS) --dist loadgroup tests/system $(ARGS)

guest: $(VENV)/.test
	@PYTHONPATH=tests $(BIN)/python -m system $(ARGS)

chaos: $(VENV)/.test
	@PYTHONPATH=tests $(BIN)/python -m chaos $(ARGS)

bench: $(VENV)/.bench
	@PYTHONPATH=tests $(BIN)/python -m bench $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict cronwise
	$(BIN)/lint-imports

generated: $(VENV)/.product
	$(BIN)/python -m cronwise.cli.manual.generate

# Stamps, so that an install that failed half way is tried again.
$(VENV)/.product: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit( \
		"cronwise needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(INSTALL) .
	@touch $@

$(VENV)/.test $(VENV)/.bench $(VENV)/.lint $(VENV)/.cluster: $(VENV)/.%: $(VENV)/.product
	$(INSTALL) '.[$*]'
	@touch $@
