# Runs both test suites on each system.
#
# The recorded answers of GE and other people's files (../shared) are not in this repository, so the
# tests that read them are left out here by name. `.ci/run` runs those too, and the linters.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  PYTHONWARNDEFAULTENCODING: "1"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, python: "3.10" }
          - { os: ubuntu-24.04, python: "3.14" }
          - { os: macos-15, python: "3.12" }
          - { os: windows-2025, python: "3.12" }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: sudo apt-get update && sudo apt-get install --yes zsh fish
        if: runner.os == 'Linux'
      - run: cargo test --locked --no-fail-fast
      - run: pip install ".[test]"
        if: ${{ !cancelled() }}
      - run: pytest --numprocesses auto -m "not shared"
        if: ${{ !cancelled() }}

  action:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./
        with:
          args: examples/ops.json --soc Ascend310P3
