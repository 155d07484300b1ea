# For `judge: {provider: bedrock}`, with no stored key. The role must trust this repository through GitHub's
# OIDC provider, and allow bedrock:InvokeModel on the judge and the embedding model. Pull requests run their
# own code with this role, so allow it nothing else.
name: ragas
on:
  pull_request:
    # With `labeled`, adding the label ragas-accept runs the check again.
    types: [opened, synchronize, reopened, labeled, unlabeled]
  push:
    branches: [main]
permissions: {}

jobs:
  check:
    if: github.event_name == 'pull_request' && github.event.pull_request.state != 'closed'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions: {id-token: write, contents: read, pull-requests: write, statuses: write}
    concurrency:
      # Only a new commit cancels a run. A cancelled run on the head commit could block the merge.
      group: ragas-${{ github.ref }}-${{ github.event.label && github.run_id }}
      cancel-in-progress: ${{ github.event.action == 'synchronize' }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      # Install your application here.
      - uses: aws-actions/configure-aws-credentials@e6de054238d6b7531b4efff3b6587d9aade6a06c # v6.2.3
        # A fork gets no OIDC token. Its pull request still passes if nothing has to be judged.
        if: github.event.pull_request.head.repo.full_name == github.repository
        with:
          role-to-assume: arn:aws:iam::123456789012:role/ragas-judge
          aws-region: us-east-1
      - uses: org/ragas-action@v1

  baseline:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions: {id-token: write, contents: write, statuses: write}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      # Install your application here.
      - uses: aws-actions/configure-aws-credentials@e6de054238d6b7531b4efff3b6587d9aade6a06c # v6.2.3
        with:
          role-to-assume: arn:aws:iam::123456789012:role/ragas-judge
          aws-region: us-east-1
      - uses: org/ragas-action@v1
