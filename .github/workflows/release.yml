# Builds and tries a wheel for each platform, and an sdist. A version tag publishes them.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        # Each wheel is built on its own architecture, so that it can be run there.
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          # glibc 2.17, for the older distributions that Ascend hosts run.
          manylinux: "2014"
      - name: Run the main jobs from the wheel
        shell: bash
        run: |
          pip install dist/*.whl
          opwright check examples/ops.json --soc Ascend310P3
          opwright check examples/broken.json || status=$?
          test "$status" = 1
          opwright convert examples/models/features.mindir features.air
          opwright check features.air
      - uses: actions/upload-artifact@v7
        with:
          name: dist-${{ matrix.os }}
          path: dist
          if-no-files-found: error

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Run the main job from the sdist
        run: |
          pip install dist/*.tar.gz
          opwright check examples/ops.json
      - name: Compare the tag with the version
        if: startsWith(github.ref, 'refs/tags/')
        run: test "$(opwright --version)" = "opwright ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v7
        with:
          name: dist-source
          path: dist
          if-no-files-found: error

  publish:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [wheel, sdist]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
