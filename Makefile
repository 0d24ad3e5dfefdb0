# The short way in. Underneath is CMake with presets; see docs/building.md.

PREFIX ?= /usr/local
FUZZ_SECONDS ?= 600
JOBS ?= $(shell nproc)
BUILD = cmake --build --preset release --parallel $(JOBS)

.PHONY: all mpi train test conformance bench gpu-bundle gpu-check install package install-check \
  release release-check import-path arm-check generate api format lint sanitize fuzz soak load clean
.NOTPARALLEL:

all: configure-build
	$(BUILD)

mpi: configure-mpi
	$(BUILD)

# The plug-ins take longer to build than the program, and only another device needs one.
train: configure-build
	$(BUILD) --target $(if $(findstring --device,$(ARGS)),all,wick_cli)
	@tools/packages.sh data
	build/bin/wick train $(ARGS)

test: configure-test
	$(BUILD) --target all wick_tests
	ctest --test-dir build --output-on-failure --parallel $(JOBS)
	tools/with_go.sh python3 -m unittest discover -v --start-directory tests/go || test $$? = 77

bench: configure-mpi
	$(BUILD) --target all wick_bench
	tools/with_go.sh go build -C go -o ../build/bin/wick_bench_go ./internal/bench || test $$? = 77
	PYTHONPATH=conformance:$$(tools/pypi_folder.sh expecttest):$$(tools/pypi_folder.sh openvino==2026.5.1):$$(tools/pypi_folder.sh ctranslate2==4.9.5) \
	  WICK_LIBRARY=$(CURDIR)/build/lib/libwick.so tools/with_pytorch.sh python bench/run.py build --rows "$(ROWS)"

conformance: all
	tools/conformance.sh $(ARGS)

gpu-bundle:
	tools/gpu_bundle.sh

gpu-check:
	ROWS="$(ROWS)" tools/gpu_check.sh $(DEVICE)

install: all
	cmake --install build --prefix "$(PREFIX)"

package: all
	tools/package.sh

install-check: package
	tools/install_check.sh $(ARGS)

release:
	python3 -m tools.release $(ARGS)

release-check:
	@tools/packages.sh release
	tools/with_go.sh --pinned --no-library python3 -m tools.release.check $(ARGS)

import-path:
	tools/with_go.sh --no-library python3 -m tools.release.rename "$(TO)"

arm-check:
	tools/arm_check.sh

generate:
	python3 -m tools.opgen

api: all
	@tools/packages.sh lint
	/usr/bin/python3 -m tools.api --write

format: all
	tools/lint.sh --fix

lint: configure-test
	$(BUILD)
	tools/lint.sh

sanitize:
	tools/sanitize.sh $(ARGS)

fuzz:
	tools/fuzz.sh $(FUZZ_SECONDS) $(ARGS)

soak: all
	tools/with_go.sh go run -C go -tags wick_static ./internal/soak $(ARGS)

load: all
	tools/with_go.sh go run -C go ./internal/load $(ARGS)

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
