# Goes beside basic.yml. A fork gets a read-only token, so its check cannot comment. This workflow posts the
# result for it. It runs none of the fork's code, and treats its artifact as data.
name: ragas for forks
on: # zizmor: ignore[dangerous-triggers] Only the default branch is checked out, and no key is given.
  workflow_run:
    workflows: [ragas]
    types: [completed]
permissions: {}

jobs:
  publish:
    if: >-
      github.event.workflow_run.event == 'pull_request'
      && contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion)
      && github.event.workflow_run.head_repository.full_name != github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions: {actions: read, contents: read, pull-requests: write, statuses: write}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: org/ragas-action@v1
        with: {mode: publish} # Give the same `config` and `name` as the check has.
