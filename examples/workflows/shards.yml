# Splits a large golden set over several runners. Require the job `check`, not the shards.
name: ragas
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  push:
    branches: [main]
permissions: {}
concurrency:
  # Only a new commit cancels a run. A cancelled run on the head commit could block the merge.
  group: ragas-${{ !github.event.label && github.event.number || github.run_id }}
  cancel-in-progress: ${{ github.event.action == 'synchronize' }}

jobs:
  score:
    if: github.event.pull_request.state != 'closed'
    runs-on: ubuntu-latest
    timeout-minutes: 60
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
    if: always() && github.event_name == 'pull_request' && github.event.pull_request.state != 'closed'
    runs-on: ubuntu-latest
    timeout-minutes: 60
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
    timeout-minutes: 60
    permissions: {contents: write, statuses: write}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: org/ragas-action@v1
        with: {mode: merge}
