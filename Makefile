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
FLAGS := --profile $(PROFILE) --locked
# The tests are not beside the library, as the program is.
TEST = CHESSMARRO_TORCH_LIBRARY="$$PWD/target/$(PROFILE)/libchessmarro_torch.so" $(CARGO) test $(FLAGS) --workspace
USES_GPU = $(if $(filter auto,$(DEVICE)),$(shell nvidia-smi --list-gpus 2> /dev/null | grep GPU),$(filter-out cpu,$(DEVICE)))
PYTEST = CHESSMARRO_PROGRAM="$$PWD/target/$(PROFILE)/chessmarro" $(PYTHON) -m pytest -n 2

.PHONY: build examples program quickstart wheel wheel-arm quick-wheel install-wheel test test-rust test-arm test-full lint wasm-check module pages types bench
.PHONY: check-systems release-tools system-tools dist dist-lite gpu-kit trainer-tests starter-kit gpu-check gpu-starter fuzz rust libtorch test-tools slow-tools page-tools wasm-tools arm-tools
.NOTPARALLEL:
unexport DATA TIME RUN DEVICE

# The program, and beside it the library that it loads for the jobs that need libtorch.
build: libtorch
	$(CARGO) build $(FLAGS) -p chessmarro -p chessmarro-torch

# What the tests and benchmarks compare with their oracles and peers.
examples: build
	$(CARGO) build $(FLAGS) --workspace --examples

# All that a machine with no GPU needs.
program: rust
	cargo build $(FLAGS) -p chessmarro

# The names travel in the environment, so that the shell never reads them as commands.
quickstart: export QUICKSTART_DATA = $(value DATA)
quickstart: export QUICKSTART_RUN = $(value RUN)
quickstart: $(if $(USES_GPU),build,program)
	@scripts/quickstart $(TIME) $(DEVICE) $(PROFILE)

# What is handed out: a wheel and a stand-alone program that run on any Linux since 2018.
wheel: libtorch release-tools
	scripts/release/build x86_64

wheel-arm: release-tools arm-tools
	scripts/release/build aarch64
	rm -rf target/tried-on-arm
	POSITIONS=3000 STEPS=5 scripts/release/try sample/test-games.pgn.zst target/tried-on-arm \
		qemu-aarch64 -L /usr/aarch64-linux-gnu target/aarch64-unknown-linux-gnu/dist/chessmarro

# As far as they can be checked with no such machine: C is not compiled, and nothing is linked.
check-systems: system-tools
	for target in x86_64-pc-windows-msvc aarch64-apple-darwin; do \
		PATH="$$(cat .tools/rust-for-$$target):$$PATH" TARGET_CC=true TARGET_AR="$$PWD/scripts/release/no-archiver" \
		cargo clippy --locked --target $$target --target-dir target/systems -p chessmarro -p chessmarro-python -- -D warnings || exit; done

# For this machine alone. It shares the build of the tests.
quick-wheel: libtorch test-tools
	rm -f target/wheel/*.whl
	PATH="$$PWD/.tools/venv/bin:$$PATH" LIBTORCH="$$(cat .tools/libtorch)" $(PYTHON) -m pip wheel --quiet \
		--no-deps --no-build-isolation --wheel-dir target/wheel --config-settings build-args="--compatibility pypi" \
		--config-settings profile=$(PROFILE) .

install-wheel: quick-wheel
	$(PYTHON) -m pip install --quiet --no-deps --force-reinstall target/wheel/*.whl

test: examples install-wheel page-tools test-rust
	$(PYTEST) -m "not slow"

# Also the installs, the large oracles and the fuzzers.
test-full: SLOW_TOO = --include-ignored
test-full: examples install-wheel page-tools slow-tools test-rust test-arm wheel
	$(PYTEST)
	fuzz/run

test-rust: build
	$(TEST) --tests --no-fail-fast -- $(SLOW_TOO)
	$(TEST) --doc

# The NEON kernels, under emulation.
test-arm: arm-tools
	PATH="$$(cat .tools/arm-rust):$$PATH" CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
		CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
		cargo test --release --locked --target aarch64-unknown-linux-gnu --target-dir target/arm \
		-p chessmarro-kernels -p chessmarro-model --test twins --test trainers

lint: libtorch test-tools page-tools wasm-check
	cargo fmt --all --check
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	$(CARGO) clippy $(FLAGS) --workspace --all-targets -- -D warnings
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

types: program page-tools test-tools
	CHESSMARRO_PROGRAM="$$PWD/target/$(PROFILE)/chessmarro" $(PYTHON) -m scripts.page_types

bench: examples install-wheel page-tools slow-tools
	$(PYTHON) -m bench $(ONLY)

dist: build
	mkdir -p dist
	for file in chessmarro libchessmarro_torch.so; do strip -o dist/$$file target/$(PROFILE)/$$file || exit; done

# At a fixed address it has no relocations, which are a megabyte to hold and milliseconds to apply.
dist-lite:
	cargo rustc --profile lite --locked -p chessmarro --bin chessmarro -- -C relocation-model=static
	mkdir -p dist
	cp target/lite/chessmarro dist/chessmarro-lite

gpu-kit: quick-wheel
	CHESSMARRO_PROGRAM="$$PWD/target/$(PROFILE)/chessmarro" $(PYTHON) -m bench.gpu_kit check

trainer-tests: libtorch
	@$(TEST) --test trainers --no-run --message-format json

starter-kit: program gpu-kit
	scripts/starter/label "$$CHESSMARRO_DATA" runs/starter
	$(PYTHON) -m bench.gpu_kit starter

# Needs no Rust and no network once dist/ has the kit.
gpu-check: $(if $(shell command -v cargo),gpu-kit)
	@bash -o pipefail -c '"$$(scripts/setup torch-python)" -m bench.gpu_check \
		$(if $(filter-out auto,$(DEVICE)),--device $(DEVICE)) $(ONLY) 2>&1 | tee dist/gpu-check.log'

# Likewise. It stops and saves within ten minutes, and the same command goes on.
gpu-starter:
	@"$$(scripts/setup torch-python)" -m bench.gpu_kit run --device $(DEVICE)

fuzz:
	fuzz/run $(ONLY)

rust libtorch test-tools slow-tools page-tools wasm-tools arm-tools release-tools system-tools:
	@scripts/setup $@
