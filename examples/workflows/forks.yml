# Goes beside basic.yml. Forks and Dependabot get a read-only token, so their check cannot comment. This
# workflow posts the result for them. It runs none of their code, and treats their artifact as data.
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
      && (github.event.workflow_run.head_repository.full_name != github.repository
      || startsWith(github.event.workflow_run.head_branch, 'dependabot/'))
    runs-on: ubuntu-latest
    permissions: {actions: read, contents: read, pull-requests: write, statuses: write}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: org/ragas-action@v1
        with: {mode: publish} # Give the same `config` and `name` as the check has.
