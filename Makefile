# `make quickstart` and `make test` set up all that they need. Tools go in .tools/.

DATA ?=
TIME ?= 90s
RUN ?= runs/quickstart
DEVICE ?= auto
# Real games and tables, for the tests and benchmarks that use them.
export CHESSMARRO_DATA ?= ../shared/data

PYTHON := .tools/venv/bin/python
CARGO = LIBTORCH="$$(cat .tools/libtorch)" cargo

.PHONY: build quickstart test lint bench dist dist-lite gpu-check fuzz libtorch test-tools
.NOTPARALLEL:
unexport DATA TIME RUN DEVICE

# With the examples, Cargo picks the features that tests and benchmarks use, and all share one build.
build: libtorch
	$(CARGO) build --release --locked --bins --examples

# The names travel in the environment, so that the shell never reads them as commands.
quickstart: export QUICKSTART_DATA = $(value DATA)
quickstart: export QUICKSTART_RUN = $(value RUN)
quickstart: build
	@scripts/quickstart $(TIME) $(DEVICE)

test: build test-tools
	$(CARGO) test --release --locked
	$(PYTHON) -m pytest

lint: libtorch test-tools
	cargo fmt --check
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	$(CARGO) clippy --release --locked --all-targets -- -D warnings
	cargo clippy --release --locked -p chessmarro --no-default-features -- -D warnings
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy

bench: build test-tools
	$(PYTHON) -m bench $(ONLY)

dist: build
	mkdir -p dist
	strip -o dist/chessmarro target/release/chessmarro

dist-lite:
	cargo build --profile lite --locked -p chessmarro --no-default-features
	mkdir -p dist
	cp target/lite/chessmarro dist/chessmarro-lite

# Needs no Rust and no network once dist/chessmarro is there.
gpu-check: $(if $(shell command -v cargo),dist)
	@"$$(scripts/setup torch-python)" -m bench.gpu_check $(if $(filter-out auto,$(DEVICE)),--device $(DEVICE))

fuzz:
	fuzz/run $(ONLY)

libtorch test-tools:
	@scripts/setup $@
