name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, windows-2022, macos-15]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update --no-self-update stable
      - run: cargo test --locked
      - run: cargo test --locked --test family -- --ignored
        if: runner.os == 'Windows'
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install --constraint .ci/tools.txt pytest PyYAML .
        env:
          MATURIN_PEP517_ARGS: --profile dev
      - run: pytest

  lint:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup update --no-self-update stable
      - run: bash .ci/run
