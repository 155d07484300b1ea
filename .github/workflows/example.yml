# The action, from this commit, on the application in examples/handbook. It needs no key.
name: Example
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  push:
    branches: [main]
permissions: {}

jobs:
  check:
    if: github.event_name == 'pull_request'
    strategy:
      fail-fast: false
      matrix: {os: [ubuntu-latest, macos-latest]}
    runs-on: ${{ matrix.os }}
    permissions: {contents: read, pull-requests: write, statuses: write}
    concurrency: {group: "example-${{ matrix.os }}-${{ github.ref }}", cancel-in-progress: true}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: ./
        with: {config: examples/handbook/ragas.yml, name: "handbook-${{ matrix.os }}"}

  baseline:
    if: github.event_name == 'push'
    strategy:
      fail-fast: false
      matrix: {os: [ubuntu-latest, macos-latest]}
    runs-on: ${{ matrix.os }}
    permissions: {contents: write}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: ./
        with: {config: examples/handbook/ragas.yml, name: "handbook-${{ matrix.os }}"}
