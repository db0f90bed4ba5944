# This workflow has not yet been run on GitHub. docs/running.md says what was tried on each system.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-latest, python: "3.11" }
          - { system: ubuntu-latest, python: "3.14" }
          - { system: windows-latest, python: "3.12" }
          - { system: macos-latest, python: "3.13" }
          - { system: macos-15-intel, python: "3.13" }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: python -m pip install -e ".[test]"
      - run: marginlab compare iris -o "${{ runner.temp }}/first run.html"
      - run: python -m pytest

  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: python -m pip install -e ".[test,lint]"
      - run: ruff check . && ruff format --check . && mypy && lint-imports
