# Builds and tries a wheel for each platform, and an sdist. A version tag publishes them.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  # The newest for which onnxruntime has wheels.
  NEWEST_PYTHON: "3.14"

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
          args: --release --locked --pgo --compression-level 9 --out dist
          rustup-components: llvm-tools
          # glibc 2.17, for the older distributions that Ascend hosts run.
          manylinux: "2014"
      - name: Follow the tutorials with the wheel
        shell: bash
        env:
          # The last wheels of onnxruntime for Intel Macs are for Python 3.13.
          NEWEST: ${{ matrix.os == 'macos-15-intel' && '3.13' || env.NEWEST_PYTHON }}
        run: |
          pip install uv
          python tools/try_install.py --python 3.10 --python "$NEWEST" dist/*.whl
      - uses: actions/upload-artifact@v7
        with:
          name: dist-${{ matrix.os }}
          path: dist
          if-no-files-found: error

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          # The install from Git fetches from this checkout, so it must not be shallow.
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Follow the tutorials with the sdist, and with an install from Git
        run: |
          pip install uv
          python tools/try_install.py --python 3.10 --python "$NEWEST_PYTHON" \
            dist/*.tar.gz "git+file://$PWD"
      - name: Compare the tag with the version
        if: startsWith(github.ref, 'refs/tags/')
        run: test -f "dist/opwright-${GITHUB_REF_NAME#v}.tar.gz"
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
