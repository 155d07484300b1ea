# For `judge: {provider: vertex}`, with no stored key. The identity pool must admit this repository, which
# needs the role Vertex AI User. Pull requests run their own code with that role, so grant no other.
# Add gha-creds-*.json to .gitignore. To choose a region, set GOOGLE_CLOUD_LOCATION under `env:`.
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
      - uses: google-github-actions/auth@7c6bc770dae815cd3e89ee6cdf493a5fab2cc093 # v3.0.0
        # A fork gets no OIDC token. Its pull request still passes if nothing has to be judged.
        if: github.event.pull_request.head.repo.full_name == github.repository
        with:
          project_id: my-project
          workload_identity_provider: projects/123456789/locations/global/workloadIdentityPools/github/providers/github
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
      - uses: google-github-actions/auth@7c6bc770dae815cd3e89ee6cdf493a5fab2cc093 # v3.0.0
        with:
          project_id: my-project
          workload_identity_provider: projects/123456789/locations/global/workloadIdentityPools/github/providers/github
      - uses: org/ragas-action@v1
