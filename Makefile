PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
INSTALL := $(BIN)/pip install --quiet --editable '.[dev]'
NATIVE := $(shell find minitf_c -name '*.pyx' -o -name '*.pxd' -o -name '*.h') setup.py

.PHONY: demo docs test lint build clean

demo: build  ## Train on handwritten digits and write demo.html.
	$(BIN)/minitf demo

test: lint  ## The linters, mypy, the layering check and the tests.
	$(BIN)/pytest -q

lint: build
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint minitf_c
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: build  ## Rebuild the table of ops.
	$(BIN)/python docs/make_ops_table.py docs/ops.md

build: .venv/built

# Installing compiles the extensions. After that, only what changed is compiled again.
.venv/built: pyproject.toml $(NATIVE)
ifeq ($(wildcard $(BIN)/minitf),)
	$(PYTHON) -m venv .venv
	$(INSTALL)
else
	$(if $(filter pyproject.toml,$?),$(INSTALL),$(BIN)/python setup.py --quiet build_ext --inplace)
endif
	touch $@

clean:
	rm -rf build .venv *.egg-info
	find minitf_c -name '*.so' -delete
