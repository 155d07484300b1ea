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
    if: github.event_name == 'pull_request' && github.event.pull_request.state != 'closed'
    strategy:
      fail-fast: false
      matrix: {os: [ubuntu-latest, macos-latest]}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    permissions: {contents: read, pull-requests: write, statuses: write}
    concurrency:
      # Only a new commit cancels a run. A cancelled run on the head commit could block the merge.
      group: example-${{ matrix.os }}-${{ github.ref }}-${{ github.event.label && github.run_id }}
      cancel-in-progress: ${{ github.event.action == 'synchronize' }}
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
    timeout-minutes: 60
    permissions: {contents: write, statuses: write}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: ./
        with: {config: examples/handbook/ragas.yml, name: "handbook-${{ matrix.os }}"}
