PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --no-compile
INSTALL := $(PIP) --no-build-isolation --editable
COMPILE := $(BIN)/python setup.py --quiet build_ext --inplace
NATIVE := $(shell find minitf_c -name '*.pyx' -o -name '*.pxd' -o -name '*.h') setup.py

.PHONY: aarch64 proto tutorials sanitize bench interop wheel demo docs test lint build clean

demo: .venv/built-for-demo  ## Train on handwritten digits and write demo.html.
	@echo 'Training on handwritten digits.'
	@$(BIN)/minitf demo

test: lint  ## The linters, mypy, the layering check and the tests.
	$(BIN)/pytest -q -rs -n auto

lint: build node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint minitf_c
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

# TypeScript and Biome, which check the explorer's script.
node_modules/.package-lock.json: package-lock.json
	npm ci --silent

tutorials: build  ## Run the notebooks, and save their outputs and thumbnails.
	$(BIN)/python tutorials/refresh.py

docs: build  ## Rebuild the table of ops, the reference and the list of public names.
	$(BIN)/python docs/make_reference.py docs/reference.md
	$(BIN)/python docs/make_ops_table.py docs/ops.md
	$(BIN)/python tests/test_public_names.py

proto: build  ## Compile the schema of TensorFlow's files.
	cd minitf/io/proto && python -m grpc_tools.protoc -I. --descriptor_set_out=schema.binpb schema.proto
	cd minitf/io/proto && python -m grpc_tools.protoc -I. --descriptor_set_out=examples.binpb examples.proto

# To use a Python that has TensorFlow and TensorBoard already: make interop TENSORFLOW_PYTHON=...
TENSORFLOW_PYTHON ?= .venv-tensorflow/bin/python
SAVED_MODELS = tests/interop/saved_model_programs.py

interop: build $(filter .venv-tensorflow/%,$(TENSORFLOW_PYTHON))  ## Exchange files with TensorFlow.
	PYTHONPATH=.:tests/ops $(BIN)/python tests/interop/exchange.py $(TENSORFLOW_PYTHON)
	PYTHONPATH=. $(BIN)/python tests/interop/signatures.py $(TENSORFLOW_PYTHON)
	PYTHONPATH=. $(BIN)/python tests/interop/keras_signatures.py $(TENSORFLOW_PYTHON)
	PYTHONPATH=. $(BIN)/python tests/interop/keras_exchange.py $(TENSORFLOW_PYTHON)
	PYTHONPATH=. $(BIN)/python $(SAVED_MODELS) minitf write build/saved_models/minitf
	$(TENSORFLOW_PYTHON) $(SAVED_MODELS) tensorflow read,serve build/saved_models/minitf
	$(TENSORFLOW_PYTHON) $(SAVED_MODELS) tensorflow write build/saved_models/tensorflow
	PYTHONPATH=. $(BIN)/python $(SAVED_MODELS) minitf read build/saved_models/tensorflow

.venv-tensorflow/bin/python:
	$(PYTHON) -m venv .venv-tensorflow
	.venv-tensorflow/bin/pip install --quiet 'tensorflow~=2.21.0' tensorboard || (rm -rf .venv-tensorflow; false)

# To use a Python that has the peers already: make bench PEERS_PYTHON=...
PEERS_PYTHON ?= .peers/bin/python

bench: build $(filter .peers/%,$(PEERS_PYTHON))  ## Time minitf and its peers, for docs/performance.md.
	$(BIN)/python benchmarks/speed/report.py --python $(PEERS_PYTHON)

.peers/bin/python:
	$(PYTHON) -m venv .peers
	.peers/bin/pip install --quiet tensorflow-cpu jax torch || (rm -rf .peers; false)

wheel: build  ## Build an sdist and from it a wheel, and try that and the course in a clean venv.
	rm -rf dist
	$(BIN)/python -m build --quiet
	$(BIN)/python tests/install/try_install.py --course dist/*.whl

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all

sanitize: build  ## Run the tests on a copy that gcc has built with its sanitizers.
	mkdir -p build/sanitize
	tar c --exclude='*.so' --exclude='./.*' --exclude=./build --exclude=./node_modules . | tar x -C build/sanitize
	cd build/sanitize && CC=gcc CFLAGS='$(SANITIZERS)' LDFLAGS='$(SANITIZERS)' ../../$(BIN)/python setup.py --quiet build_ext --inplace
	cd build/sanitize && PYTHONPATH=$$PWD PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" ../../$(BIN)/pytest -q -s $(TESTS)

# On Debian, after: apt-get install qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
aarch64: build build/aarch64/root  ## Cross-compile for Arm, and run tests on an emulated one.
	tests/machines/test_on_aarch64.sh build/aarch64 $(or $(TESTS),tests/minitf_c tests/conformance)

build/aarch64/root:
	tests/machines/fetch_aarch64.sh $@ || (rm -rf $@; false)

build: .venv/built  ## Install the tools for development, and compile for every instruction set.

$(BIN)/cython:
	@echo 'Making .venv, with Cython and NumPy.'
	@$(PYTHON) -m venv .venv
	@$(PIP) --upgrade 'setuptools>=77' 'Cython>=3.1' 'numpy>=2.0'

# Installing compiles the extensions. After that, only what changed is compiled again.
.venv/built-for-demo: pyproject.toml $(NATIVE) | $(BIN)/cython
	@echo 'Installing minitf, and compiling it for this CPU. The first time takes about a minute.'
	@export MINITF_BUILD=native; $(if $(filter pyproject.toml,$?),$(INSTALL) .,$(COMPILE))
	@touch $@

.venv/built: pyproject.toml $(NATIVE) | $(BIN)/cython
	@echo 'Installing the tools, and compiling for every instruction set. The first time takes minutes.'
	$(if $(filter pyproject.toml,$?),$(INSTALL) '.[dev]',$(COMPILE))
	@touch $@ .venv/built-for-demo

clean:
	rm -rf build dist .peers .venv .venv-tensorflow *.egg-info
	find minitf_c -name '*.so' -delete
