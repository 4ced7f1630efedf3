PYTHON ?= python3
BIN := .venv/bin
FULL := .venv-full/bin
GPU := .venv-gpu/bin
CLIENTS := tests/full/clients
INSTALL := -m pip install --quiet --constraint constraints.txt

.PHONY: run test lint generate pins test-full bench stress test-gpu bench-gpu

run: .venv/server
	$(BIN)/opwire serve

test: .venv/tests
	$(BIN)/pytest -q

lint: .venv/tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generate: .venv/tests
	$(BIN)/python scripts/generate.py

# Needs uv.
pins:
	uv pip compile pyproject.toml --quiet --upgrade --extra full --universal --python-version 3.11 --no-header \
		--no-annotate --output-file constraints.txt

# Needs the programs that .ci/run installs. numba checks no index unless asked, so the ops run once more with it asked.
test-full: .venv-full/done .venv-kserve/done .venv-mlserver/done $(CLIENTS)/node_modules/done
	$(FULL)/pytest -q tests/full
	NUMBA_BOUNDSCHECK=1 $(FULL)/pytest -q tests/ops

# Needs wrk. SECTIONS="dense sparse" runs only those, and OPS=regex only those kernels.
bench: .venv-full/done .venv-triton/done
	$(FULL)/python -m benchmarks $(SECTIONS)

stress: .venv/tests
	$(BIN)/python -m benchmarks stress

test-gpu: .venv-gpu/tests
	TEST_ON_GPU=1 $(GPU)/pytest -q tests/full/test_gpu.py

bench-gpu: .venv-gpu/peers
	$(GPU)/python -m benchmarks gpu

.venv/server: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(INSTALL) --editable .
	touch $@

.venv/tests: .venv/server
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
