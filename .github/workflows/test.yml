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
          # tests/cli needs Linux. The tests that need the real DSH are ignored here, and run by .ci/run.
          - { os: ubuntu-24.04, tests: --all-targets }
          - { os: macos-15, tests: --lib --test sites --test windows }
          - { os: windows-2025, tests: --lib --test sites --test windows }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - run: rustup toolchain install stable --profile minimal
      - run: cargo +stable test --locked --no-fail-fast ${{ matrix.tests }}
