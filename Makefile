# `make quickstart` and `make test` set up all that they need. Tools go in .tools/.

DATA ?=
TIME ?= 90s
RUN ?= runs/quickstart
DEVICE ?= auto
# Real games and tables, for the tests and benchmarks that use them.
export CHESSMARRO_DATA ?= ../shared/data

# `ci` is `release` with overflow checks and debug assertions.
PROFILE ?= release

PYTHON := .tools/venv/bin/python
CARGO = LIBTORCH="$$(cat .tools/libtorch)" cargo
# The same flags everywhere, so that the programs, the tests and the wheel share one build of each crate.
WITH_TORCH := --profile $(PROFILE) --locked --workspace
WITHOUT_TORCH := --profile $(PROFILE) --locked -p chessmarro -p chessmarro-python
USES_GPU = $(if $(filter auto,$(DEVICE)),$(shell nvidia-smi --list-gpus 2> /dev/null | grep GPU),$(filter-out cpu,$(DEVICE)))
PYTEST = CHESSMARRO_PROGRAM="$$PWD/target/$(PROFILE)/chessmarro" $(PYTHON) -m pytest -n 2

.PHONY: build program quickstart wheel install-wheel test test-rust test-arm test-full lint wasm-check module pages bench
.PHONY: dist dist-lite gpu-kit gpu-check fuzz rust libtorch test-tools page-tools wasm-tools arm-tools
.NOTPARALLEL:
unexport DATA TIME RUN DEVICE

# `chessmarro` starts without libtorch, and hands the jobs that need it to the program beside it.
build: libtorch program
	$(CARGO) build $(WITH_TORCH) --bin chessmarro-libtorch --examples

# All that a machine with no GPU needs.
program: rust
	cargo build $(WITHOUT_TORCH) --bin chessmarro

# The names travel in the environment, so that the shell never reads them as commands.
quickstart: export QUICKSTART_DATA = $(value DATA)
quickstart: export QUICKSTART_RUN = $(value RUN)
quickstart: $(if $(USES_GPU),build,program)
	@scripts/quickstart $(TIME) $(DEVICE)

wheel: libtorch test-tools
	rm -f dist/*.whl
	PATH="$$PWD/.tools/venv/bin:$$PATH" LIBTORCH="$$(cat .tools/libtorch)" $(PYTHON) -m pip wheel --quiet \
		--no-deps --no-build-isolation --wheel-dir dist --config-settings build-args="--compatibility pypi" \
		--config-settings profile=$(PROFILE) .

install-wheel: wheel
	$(PYTHON) -m pip install --quiet --no-deps --force-reinstall dist/*.whl

test: build install-wheel page-tools test-rust
	$(PYTEST) -m "not slow"

# Also the installs, the large oracles and the fuzzers.
test-full: SLOW_TOO = --include-ignored
test-full: build install-wheel page-tools test-rust test-arm
	$(PYTEST)
	fuzz/run

test-rust: libtorch
	$(CARGO) test $(WITH_TORCH) --tests --no-fail-fast -- $(SLOW_TOO)
	$(CARGO) test $(WITH_TORCH) --doc

# The NEON kernels, under emulation.
test-arm: arm-tools
	PATH="$$(cat .tools/arm-rust):$$PATH" CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
		CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
		cargo test --release --locked --target aarch64-unknown-linux-gnu --target-dir target/arm \
		-p chessmarro-kernels -p chessmarro-model --test twins --test trainers

lint: libtorch test-tools page-tools wasm-check
	cargo fmt --all --check
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	$(CARGO) clippy $(WITH_TORCH) --all-targets -- -D warnings
	$(CARGO) clippy $(WITHOUT_TORCH) -- -D warnings
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy
	npm run --prefix web/ui --silent lint
	npm run --prefix web/ui --silent build -- node_modules/.built
	for file in app.js app.css site.js worker.js offline.js; do cmp web/ui/node_modules/.built/$$file web/assets/$$file || exit; done

# A browser has no files, threads or clock. core/clippy.toml keeps out the calls that would compile and then fail.
wasm-check: wasm-tools
	scripts/module check

module: wasm-tools
	scripts/module build

# The result is committed, so that building the program needs no Node.
pages: page-tools
	npm run --prefix web/ui --silent build

bench: build install-wheel page-tools
	$(PYTHON) -m bench $(ONLY)

dist: build
	mkdir -p dist
	for program in chessmarro chessmarro-libtorch; do strip -o dist/$$program target/$(PROFILE)/$$program || exit; done

# At a fixed address it has no relocations, which are a megabyte to hold and milliseconds to apply.
dist-lite:
	cargo rustc --profile lite --locked -p chessmarro --bin chessmarro -- -C relocation-model=static
	mkdir -p dist
	cp target/lite/chessmarro dist/chessmarro-lite

gpu-kit: wheel
	$(PYTHON) -m bench.gpu_kit

# Needs no Rust and no network once dist/ has the kit.
gpu-check: $(if $(shell command -v cargo),gpu-kit)
	@bash -o pipefail -c '"$$(scripts/setup torch-python)" -m bench.gpu_check \
		$(if $(filter-out auto,$(DEVICE)),--device $(DEVICE)) 2>&1 | tee dist/gpu-check.log'

fuzz:
	fuzz/run $(ONLY)

rust libtorch test-tools page-tools wasm-tools arm-tools:
	@scripts/setup $@
