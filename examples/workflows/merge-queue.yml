# As basic.yml, and the check also runs on what the merge queue is about to merge.
name: ragas
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:
  push:
    branches: [main]
permissions: {}

jobs:
  check:
    if: github.event_name != 'push' && github.event.pull_request.state != 'closed'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions: {contents: read, pull-requests: write, statuses: write}
    concurrency:
      # Only a new commit cancels a run. A cancelled run on the head commit could block the merge.
      group: ragas-${{ github.ref }}-${{ github.event.label && github.run_id }}
      cancel-in-progress: ${{ github.event.action == 'synchronize' }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: org/ragas-action@v1
        env: {OPENAI_API_KEY: "${{ secrets.OPENAI_API_KEY }}"}

  baseline:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions: {contents: write, statuses: write}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: org/ragas-action@v1
        env: {OPENAI_API_KEY: "${{ secrets.OPENAI_API_KEY }}"}
