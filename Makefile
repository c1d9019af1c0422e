# Short names for what CMake, pip and scripts/ do. CMAKE_ARGS reaches every build.
PYTHON ?= python3
export PYTHON
export PIP_DISABLE_PIP_VERSION_CHECK := 1
JOBS ?= $(shell nproc)
CROSS := $(if $(filter aarch64,$(shell uname -m)),x86_64,aarch64)
BIN := .venv/bin
MAKEFLAGS += --no-print-directory

# $(call build,FOLDER,OPTIONS) and $(call check,FOLDER,OPTIONS)
build = cmake -S . -B $1 $(CMAKE_ARGS) $2 && cmake --build $1 --parallel $(JOBS)
check = $(call build,$1,-DPINNACE_TESTS=ON $2) && \
	ctest --test-dir $1 --parallel $(JOBS) --output-on-failure --no-tests=error
EMULATION := -DPINNACE_EMULATION=ON
SANITIZED := -DPINNACE_COMMAND=OFF -DPINNACE_EXAMPLES=OFF -DPINNACE_GSTREAMER=OFF
CROSS_OPTIONS := --toolchain cmake/$(CROSS).cmake -DPINNACE_LIBRARY_ONLY=ON -DPINNACE_NNAPI=ON
# A Release build, without the tuning flags that only GCC knows.
LINTED := -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O2
MEMORY_SANITIZERS := address,undefined
C_FILES = $(wildcard $(shell git ls-files --cached --others --exclude-standard '*.[ch]' '*.cl'))

.NOTPARALLEL:
.PHONY: all demo test test-all test-native test-cross test-python test-sanitizers package \
	venv interface coverage soak \
	lint format bench bench-onnx bench-execution bench-nnapi bench-opencl corpus converted \
	bench-scale exported docs clean

all:
	$(call build,build)

demo: setup-build all
	build/pinnace run examples/demo/digits.tflite --input examples/demo/digit.png \
		--labels examples/demo/labels.txt

test: setup-test test-native test-cross test-python

test-all: setup-opencl setup-pytorch .venv/cluster.installed converted exported test soak
	$(BIN)/pytest -m slow --numprocesses $(JOBS) --dist worksteal $(PYTEST_ARGS)
	$(MAKE) fuzz

test-native: setup-test
	$(call check,build,-DPINNACE_BENCH=ON $(EMULATION))

test-cross: setup-test
	$(call check,build-$(CROSS),$(CROSS_OPTIONS) $(EMULATION))

test-python: test-native venv
	$(BIN)/pytest -p tests.fuzz.harvest $(PYTEST_ARGS)

test-sanitizers: setup-test
	$(call check,build-address,-DPINNACE_SANITIZE=$(MEMORY_SANITIZERS) $(SANITIZED) $(EMULATION))
	$(call check,build-thread,-DPINNACE_SANITIZE=thread $(SANITIZED))

coverage: setup-test .venv/test.installed
	JOBS=$(JOBS) scripts/coverage.sh

SOAK_SECONDS ?= 600
soak: setup-test
	$(call build,build-thread,-DPINNACE_TESTS=ON -DPINNACE_SANITIZE=thread $(SANITIZED)) \
		--target test_soak
	$(call build,build,-DPINNACE_TESTS=ON) --target test_soak
	cd build-thread && SOAK_SECONDS=$(SOAK_SECONDS) tests/test_soak
	cd build && SOAK_SECONDS=$(SOAK_SECONDS) tests/test_soak

include tests/fuzz/fuzz.mk

# A .deb and a wheel, in dist/.
package: setup-package .venv/wheel.installed
	$(call build,build-package,-DCMAKE_INSTALL_PREFIX=/usr -DPINNACE_EXAMPLES=OFF)
	cpack --config build-package/CPackConfig.cmake -B build-package
	mkdir -p dist
	cp build-package/*.deb dist
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(BIN)/pip wheel --quiet --no-build-isolation --no-deps \
		--config-settings build-dir=build-python --wheel-dir dist .

# Installs the Python package into .venv, for the tests and the benchmarks.
venv: setup-library .venv/test.installed
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(BIN)/pip install --quiet --no-build-isolation --no-deps \
		--config-settings build-dir=build-python .

lint: setup-test .venv/lint.installed
	@$(BIN)/clang-format --dry-run --Werror $(C_FILES)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	cmake -S . -B build-lint $(LINTED) -DPINNACE_TESTS=ON -DPINNACE_BENCH=ON -DPINNACE_PYTHON=ON \
		-DPython_EXECUTABLE=$(abspath $(BIN)/python) $(EMULATION)
	cmake -S . -B build-lint-$(CROSS) $(LINTED) $(CROSS_OPTIONS)
	$(BIN)/python -m scripts.tidy --jobs $(JOBS) build-lint build-lint-$(CROSS)

format: .venv/lint.installed
	@$(BIN)/clang-format -i $(C_FILES)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

# BENCH_ARGS chooses models and measures: see `python -m bench.compare --help`.
bench: .venv/bench.installed venv exported
	$(BIN)/python -m bench.compare --save build-bench $(BENCH_ARGS)
	$(if $(BENCH_ARGS),,$(MAKE) bench-onnx)

bench-onnx: .venv/bench.installed venv exported
	$(BIN)/python -m bench.compare --models minilm distilgpt2 whisper_encoder --every-shape \
		--measures speed survey --threads 1 --rounds 21 $(BENCH_ARGS)

bench-execution: setup-build .venv/bench.installed venv
	$(call build,build,-DPINNACE_BENCH=ON)
	$(BIN)/python -m bench.execution build

bench-scale: setup-build .venv/bench.installed venv
	$(call build,build,-DPINNACE_BENCH=ON)
	$(BIN)/python -m bench.scale build

bench-nnapi: setup-build setup-pytorch .venv/bench.installed
	$(call build,build,-DPINNACE_BENCH=ON)
	$(BIN)/python -m bench.interfaces build

bench-opencl: setup-opencl .venv/bench.installed venv exported
	$(BIN)/python -m bench.opencl $(BENCH_ARGS)

corpus: setup-corpus
	$(PYTHON) -m scripts.corpus

# Models fresh from TensorFlow's converter.
converted: build-converted/done

build-converted/done: scripts/convert_models.py .venv/converter/installed
	.venv/converter/bin/python $< $(@D)
	touch $@

# Models from Hugging Face, by way of PyTorch's exporter.
exported: build-exported/done

build-exported/done: scripts/export_models.py .venv/exporter/installed
	.venv/exporter/bin/python -m scripts.export_models $(@D)
	touch $@

docs: setup-test
	cmake -S . -B build $(CMAKE_ARGS) -DPINNACE_TESTS=ON
	cmake --build build --parallel $(JOBS) --target operator_table
	build/operator_table >docs/operators.md
	build/operator_table onnx >docs/onnx-operators.md

# Records additions to the public interface.
interface: all venv
	$(BIN)/python -m scripts.interface build

clean:
	rm -rf build build-*/ dist

setup-%:
	@scripts/setup.sh $*

.venv/%.installed: $(wildcard requirements/*.txt) | setup-python
	@echo "Installing requirements/$*.txt into .venv"
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements/$*.txt
	touch $@

.venv/converter/installed .venv/exporter/installed: .venv/%/installed: requirements/%.txt \
		| setup-python
	@echo "Installing $< into $(@D)"
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@
