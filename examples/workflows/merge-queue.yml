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
    if: github.event_name != 'push'
    runs-on: ubuntu-latest
    permissions: {contents: read, pull-requests: write, statuses: write}
    concurrency: {group: "ragas-${{ github.ref }}", cancel-in-progress: true}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: org/ragas-action@v1
        env: {OPENAI_API_KEY: "${{ secrets.OPENAI_API_KEY }}"}

  baseline:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions: {contents: write}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: org/ragas-action@v1
        env: {OPENAI_API_KEY: "${{ secrets.OPENAI_API_KEY }}"}
