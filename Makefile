# make check    generate, then test the result with a real clang (LLVM_BIN=DIR names your own)
# make quick    run the tests that need no compiler
# make test     lint, type-check and run the tests
# make matrix   run check on every release from 9 to 23, and the slow sweeps
# make mutate   count the wrong specs and wrong back ends that are caught
# make bench    measure speed and memory against their baselines

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL_LLVM := $(BIN)/python tools/install_llvm.py

.PHONY: check generate quick test lint matrix mutate bench

check: generate
	bin="$(LLVM_BIN)" && bin="$${bin:-$$($(INSTALL_LLVM) 22)}" && \
	  $(BIN)/nvptxgen check --suite clang --suite meaning --llvm-bin "$$bin"

generate: $(VENV)/.installed
	$(BIN)/nvptxgen generate
	$(BIN)/python tools/reference.py

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

quick: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n auto -m quick $(PYTEST_FLAGS)

test: lint
	$(BIN)/nvptxgen generate --check
	$(INSTALL_LLVM) --for-tests 14 16 19 22
	-$(INSTALL_LLVM) 21 23
	$(BIN)/pytest -n auto --dist loadgroup -m 'not matrix and not mutate' $(PYTEST_FLAGS)

matrix mutate: $(VENV)/.installed-dev
	$(BIN)/python tools/$@.py
	$(BIN)/pytest -n auto --dist loadgroup -m $@ $(PYTEST_FLAGS)

bench: $(VENV)/.installed-dev
	$(BIN)/python tools/bench.py
	$(BIN)/python tools/sass.py

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	$(BIN)/pip install -q -e '.[ptxas]' || echo "NVIDIA has no ptxas wheel for this machine"
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/pip install -q -e '.[dev,cuda]'
	touch $@
