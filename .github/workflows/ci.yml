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
      - uses: actions/cache@v5
        with:
          path: ~/.cache/chessmarro/target
          key: target-${{ hashFiles('Cargo.lock') }}
          restore-keys: target-
      - run: .ci/run

  # zig links these for glibc 2.28, whatever the container has.
  linux:
    strategy:
      fail-fast: false
      matrix:
        target: [wheel, wheel-arm]
    runs-on: ubuntu-24.04
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: apt-get update -qq && apt-get install -y -qq python3-venv
      - run: make ${{ matrix.target }}
      - uses: actions/upload-artifact@v6
        with:
          name: linux-${{ matrix.target }}
          path: dist/chessmarro-*

  others:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup default 1.95
      - run: pip wheel --no-deps --wheel-dir dist --config-settings profile=dist .
      - run: cargo build --profile dist --locked -p chessmarro -p chessmarro-python --bin chessmarro
      - run: tar -czf "dist/chessmarro-$RUNNER_OS-$RUNNER_ARCH.tar.gz" LICENSE -C target/dist "chessmarro$ENDING"
        env:
          ENDING: ${{ runner.os == 'Windows' && '.exe' || '' }}
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.os }}
          path: dist/chessmarro-*

  # Each wheel, and the program beside it, on a machine of its own kind.
  try:
    needs: [linux, others]
    # A build that fails takes only its own row with it.
    if: ${{ !cancelled() }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, artifact: linux-wheel }
          - { os: ubuntu-24.04-arm, artifact: linux-wheel-arm }
          - { os: macos-15, artifact: macos-15 }
          - { os: windows-2025, artifact: windows-2025 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v7
        with:
          name: ${{ matrix.artifact }}
          path: dist
      - run: pip install dist/*.whl
      - run: scripts/release/try sample/test-games.pgn.zst by-wheel chessmarro
      - run: tar -xzf dist/*.tar.gz -C dist
      - run: scripts/release/try sample/test-games.pgn.zst by-program dist/chessmarro
      # The runner has the C runtime that a new Windows lacks, so running the program does not show this.
      - if: runner.os == 'Windows'
        run: test "$(grep -aci vcruntime140 dist/chessmarro.exe)" = 0
