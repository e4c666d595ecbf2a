name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  # Debian has Chromium and Stockfish as plain packages.
  test:
    runs-on: ubuntu-24.04
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/cache@v4
        with:
          path: ~/.cache/chessmarro/target
          key: target-${{ hashFiles('Cargo.lock') }}
          restore-keys: target-
      - run: .ci/run

  # The oldest Ubuntu that Kaggle and Colab run, so that the wheel asks for no newer C library than theirs.
  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup default 1.95
      - if: runner.os == 'Linux'
        run: pip install --no-cache-dir "torch==2.11.*" --index-url https://download.pytorch.org/whl/cpu
      - run: pip wheel --no-deps --wheel-dir dist --config-settings build-args="--compatibility pypi" .
      - run: pip install dist/*.whl && chessmarro eval starter --on classics
      - if: runner.os == 'Linux'
        run: chessmarro train sample/test-games.pgn.zst -o "$RUNNER_TEMP/run" --config tiny --steps 20 --gpus 2 --device cpu
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist/*.whl
