# Splits a large golden set over several runners. Require the job `check`, not the shards.
name: ragas
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  push:
    branches: [main]
permissions: {}
concurrency: {group: "ragas-${{ github.event.number || github.run_id }}", cancel-in-progress: true}

jobs:
  score:
    runs-on: ubuntu-latest
    permissions: {contents: read}
    strategy:
      fail-fast: false
      matrix: {shard: [1/3, 2/3, 3/3]}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: org/ragas-action@v1
        with: {shard: "${{ matrix.shard }}"}
        env: {OPENAI_API_KEY: "${{ secrets.OPENAI_API_KEY }}"}

  check:
    needs: score
    # Also after a shard failed or was cancelled: a skipped job would count as a pass.
    if: always() && github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions: {contents: read, pull-requests: write, statuses: write}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: org/ragas-action@v1
        with: {mode: merge}

  baseline:
    needs: score
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions: {contents: write}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: org/ragas-action@v1
        with: {mode: merge}
