# `make fuzz` runs each target under libFuzzer, and leaves what fails in build-fuzz/found/.
# `make fuzz-short` needs only the build that `make test-sanitizers` makes.
FUZZ_SECONDS ?= 900
FUZZ_TARGETS ?= cache graph nnapi npy onnx tflite
FUZZ_OPTIONS := -DPINNACE_TESTS=ON -DPINNACE_SANITIZE=$(MEMORY_SANITIZERS) $(SANITIZED)
# With this much code, the entropic schedule takes longer than the inputs that it chooses.
LIBFUZZER_ARGS = -max_total_time=$(FUZZ_SECONDS) -timeout=60 -max_len=6000 -entropic=0 \
	-use_counters=0 -verbosity=0 -print_final_stats=1

# $(call fuzzers,FOLDER,OPTIONS)
fuzzers = cmake -S . -B $1 $(CMAKE_ARGS) $(FUZZ_OPTIONS) $2 && \
	cmake --build $1 --parallel $(JOBS) --target fuzzers && \
	$1/fuzz_transcribe build-seeds/graph build-seeds/graph/* build-seeds/tflite/* build-seeds/onnx/*

.PHONY: fuzz fuzz-short fuzz-seeds

fuzz: setup-fuzz fuzz-seeds
	$(call fuzzers,build-fuzz,-DCMAKE_C_COMPILER=clang -DPINNACE_FUZZ=ON)
	mkdir -p build-fuzz/found $(FUZZ_TARGETS:%=build-fuzz/corpus/%)
	printf '%s\n' $(FUZZ_TARGETS) | xargs -P $(JOBS) -I % nice build-fuzz/fuzz_% $(LIBFUZZER_ARGS) \
		-artifact_prefix=build-fuzz/found/%- build-fuzz/corpus/% build-seeds/%

fuzz-short: setup-test fuzz-seeds
	$(call fuzzers,build-address,$(EMULATION))
	printf '%s\n' $(FUZZ_TARGETS) | \
		xargs -P $(JOBS) -I % nice build-address/fuzz_% -runs=3000 build-seeds/%

# `make test-python` keeps the models that it loads.
fuzz-seeds:
	test -d build-seeds/tflite || $(MAKE) test-python
	PYTHONPATH=tests/python $(BIN)/python -m tests.fuzz.seeds
	ln -sfn graph build-seeds/cache
