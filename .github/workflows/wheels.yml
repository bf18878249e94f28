# Builds and tests the wheels, and publishes them on a tag. See "Releases" in docs/contributing.md.
name: wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Check that the tag names the version
        if: github.ref_type == 'tag'
        run: ls "dist/pcfgrs-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v7
        with:
          name: sdist
          path: dist
          if-no-files-found: error

  wheel:
    needs: sdist
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-26-intel, windows-latest]
        # The first wheel uses the stable ABI, so it serves every later Python that has the GIL.
        # A free-threaded Python needs a wheel of its own.
        python: ["3.10", "3.14t"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --compatibility pypi --out dist -i python${{ matrix.python }}
          manylinux: "2014"
      # The wheel is stored before any of the tests' libraries can run and alter it.
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.os }}-${{ matrix.python }}
          path: dist
          if-no-files-found: error
          overwrite: true
      - name: Install the wheel
        run: |
          python -m pip install "pip>=25.1"
          python -m pip install --prefer-binary --group test dist/*.whl
      - name: Install the readers of Parquet, which have no free-threaded releases
        if: matrix.python != '3.14t'
        run: python -m pip install --prefer-binary duckdb polars
      # Without the package's sources only the wheel can be tested. The tests of their layout are
      # left out, and those that need corpora skip themselves.
      - name: Test the wheel
        run: |
          rm -r python
          python -m pytest -q -n auto --ignore tests/project/test_layout.py

  # Only this job may ask for PyPI's token, and it runs none of the project's code.
  publish:
    if: github.event_name == 'push'
    needs: [sdist, wheel]
    runs-on: ubuntu-latest
    environment:
      name: pypi
      url: https://pypi.org/p/pcfgrs
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
