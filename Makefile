# `make quickstart` and `make test` set up all that they need. Tools go in .tools/.

DATA ?=
TIME ?= 90s
RUN ?= runs/quickstart
DEVICE ?= auto
# Real games and tables, for the tests and benchmarks that use them.
export CHESSMARRO_DATA ?= ../shared/data

PYTHON := .tools/venv/bin/python
CARGO = LIBTORCH="$$(cat .tools/libtorch)" cargo

.PHONY: wheel install-wheel build quickstart test lint bench dist dist-lite gpu-check fuzz pages libtorch test-tools page-tools
.NOTPARALLEL:
unexport DATA TIME RUN DEVICE

# With the whole workspace and its examples, Cargo picks the features that tests, benchmarks and the wheel use,
# and all share one build.
build: libtorch
	$(CARGO) build --release --locked --workspace --bins --examples

# The names travel in the environment, so that the shell never reads them as commands.
quickstart: export QUICKSTART_DATA = $(value DATA)
quickstart: export QUICKSTART_RUN = $(value RUN)
quickstart: build
	@scripts/quickstart $(TIME) $(DEVICE)

wheel: libtorch test-tools
	rm -f dist/*.whl
	PATH="$$PWD/.tools/venv/bin:$$PATH" LIBTORCH="$$(cat .tools/libtorch)" $(PYTHON) -m pip wheel --quiet \
		--no-deps --no-build-isolation --wheel-dir dist --config-settings build-args="--compatibility pypi" .

install-wheel: wheel
	$(PYTHON) -m pip install --quiet --no-deps --force-reinstall dist/*.whl

test: build install-wheel page-tools
	$(CARGO) test --release --locked --workspace
	$(PYTHON) -m pytest

lint: libtorch test-tools page-tools
	cargo fmt --all --check
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	$(CARGO) clippy --release --locked --workspace --all-targets -- -D warnings
	cargo clippy --release --locked -p chessmarro-python -p chessmarro --no-default-features -- -D warnings
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy
	npm run --prefix web/ui --silent lint
	npm run --prefix web/ui --silent build -- node_modules/.built
	for file in app.js app.css site.js worker.js; do cmp web/ui/node_modules/.built/$$file web/assets/$$file || exit; done

# The result is committed, so that building the program needs no Node.
pages: page-tools
	npm run --prefix web/ui --silent build

bench: build install-wheel
	$(PYTHON) -m bench $(ONLY)

dist: build
	mkdir -p dist
	strip -o dist/chessmarro target/release/chessmarro

# At a fixed address it has no relocations, which are a megabyte to hold and milliseconds to apply.
dist-lite:
	cargo rustc --profile lite --locked -p chessmarro --bin chessmarro --no-default-features -- -C relocation-model=static
	mkdir -p dist
	cp target/lite/chessmarro dist/chessmarro-lite

# Needs no Rust and no network once dist/ has the program and the wheel.
gpu-check: $(if $(shell command -v cargo),dist wheel)
	@"$$(scripts/setup torch-python)" -m bench.gpu_check $(if $(filter-out auto,$(DEVICE)),--device $(DEVICE))

fuzz:
	fuzz/run $(ONLY)

libtorch test-tools page-tools:
	@scripts/setup $@
