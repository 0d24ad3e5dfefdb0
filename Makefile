# The short way in. Underneath is CMake with presets; see docs/building.md.

PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
BUILD = cmake --build --preset release --parallel $(JOBS)

.PHONY: all mpi train test conformance bench gpu-bundle gpu-check install generate format lint sanitize clean
.NOTPARALLEL:

all: configure-build
	$(BUILD)

mpi: configure-mpi
	$(BUILD)

train: all
	@tools/packages.sh data
	build/bin/wick train $(ARGS)

test: configure-test
	$(BUILD) --target all wick_tests
	ctest --test-dir build --output-on-failure --parallel $(JOBS)
	tools/with_go.sh python3 -m unittest discover -v --start-directory tests/go || test $$? = 77

bench: configure-mpi
	$(BUILD) --target all wick_bench
	tools/with_go.sh go build -C go -o ../build/bin/wick_bench_go ./internal/bench || test $$? = 77
	tools/with_pytorch.sh python bench/run.py build --rows "$(ROWS)"

conformance: all
	tools/conformance.sh $(ARGS)

gpu-bundle:
	tools/gpu_bundle.sh

gpu-check:
	ROWS="$(ROWS)" tools/gpu_check.sh $(DEVICE)

install: all
	cmake --install build --prefix "$(PREFIX)"

generate:
	python3 -m tools.opgen

format: all
	tools/lint.sh --fix

lint: configure-test
	$(BUILD)
	tools/lint.sh

sanitize:
	@tools/packages.sh build test
	cmake --preset sanitize
	cmake --build --preset sanitize --parallel $(JOBS)
	build/sanitize/bin/wick_tests --gtest_brief=1
	build/sanitize/bin/wick_tests --device=sim --gtest_brief=1 --gtest_filter=-*TwoToThe31*

clean:
	rm -rf build

configure-build:
	@tools/packages.sh build
	@test -f build/build.ninja || cmake --preset release $(CMAKE_ARGS)

configure-mpi:
	@tools/packages.sh build mpi
	@cmake --preset release $(CMAKE_ARGS) >/dev/null

configure-test:
	@tools/packages.sh build test mpi data
	@cmake --preset release -DWICK_BUILD_TESTS=ON $(CMAKE_ARGS) >/dev/null
