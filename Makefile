PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
FULL := .venv-full/bin
GPU := .venv-gpu/bin
CLIENTS := tests/full/clients
INSTALL := -m pip install --quiet --constraint constraints.txt

.PHONY: run test lint generate pins test-full bench stress test-gpu bench-gpu

run: $(VENV)/server
	$(BIN)/python examples/save_model.py
	$(BIN)/opwire serve --models build/models

# With another Python: make test PYTHON=python3.14 VENV=.venv-3.14
test: $(VENV)/tests
	$(BIN)/pytest -q --numprocesses 2 --dist worksteal

lint: $(VENV)/tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generate: $(VENV)/tests
	$(BIN)/python scripts/generate.py

# Needs uv.
pins:
	uv pip compile pyproject.toml --quiet --upgrade --extra full --universal --python-version 3.11 --no-header \
		--no-annotate --output-file constraints.txt

# Needs the programs that .ci/run installs. numba checks no index unless asked, so the ops run once more with it asked,
# and in every dtype.
test-full: .venv-full/done .venv-kserve/done .venv-mlserver/done $(CLIENTS)/node_modules/done
	$(FULL)/pytest -q tests/full
	THOROUGH=1 NUMBA_BOUNDSCHECK=1 $(FULL)/pytest -q --numprocesses 2 --dist worksteal tests/ops

# Needs wrk. SECTIONS="graphs kernels" runs and records only those. OPS=regex runs only those kernels.
bench: .venv-full/done .venv-triton/done
	$(FULL)/python -m benchmarks $(if $(OPS),kernels,--record $(SECTIONS))

stress: $(VENV)/tests
	$(BIN)/python -m benchmarks --record $(or $(SECTIONS),stress fairness json-stalls)

test-gpu: .venv-gpu/tests
	TEST_ON_GPU=1 $(GPU)/pytest -q tests/full/test_gpu.py

bench-gpu: .venv-gpu/peers
	$(GPU)/python -m benchmarks --record gpu

$(VENV)/server: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python $(INSTALL) --editable .
	touch $@

$(VENV)/tests: $(VENV)/server
	$(BIN)/python $(INSTALL) --editable '.[test]'
	touch $@

.venv-full/done: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-full
	$(FULL)/python $(INSTALL) --editable '.[full]' torch==2.13.0
	touch $@

# Triton's server needs NumPy 1, so it has an environment of its own.
.venv-triton/done:
	$(PYTHON) -m venv .venv-triton
	.venv-triton/bin/python -m pip install --quiet nvidia-pytriton==0.7.0 'numpy<2'
	touch $@

# KServe's pins and MLServer's conflict with ours and with each other's, so each has an environment too.
.venv-kserve/done .venv-mlserver/done: .venv-%/done: $(CLIENTS)/%.txt
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/python -m pip install --quiet --no-compile --requirement $<
	touch $@

$(CLIENTS)/node_modules/done: $(CLIENTS)/package.json
	cd $(CLIENTS) && npm install --no-package-lock --no-audit --no-fund
	touch $@

.venv-gpu/tests: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-gpu
	$(GPU)/python $(INSTALL) --editable '.[cuda]' pytest hypothesis
	touch $@

.venv-gpu/peers: .venv-gpu/tests
	$(GPU)/python -m pip install --quiet cupy-cuda13x torch
	touch $@
