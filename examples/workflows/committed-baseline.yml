# For `baseline: {store: file, path: evals/baseline.json}`. A pull request is compared with the file in its
# base commit. To renew the file, run `ragas-action baseline` and commit it, or start this workflow by hand.
name: ragas
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  workflow_dispatch:
permissions: {}

jobs:
  check:
    if: github.event_name == 'pull_request' && github.event.pull_request.state != 'closed'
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

  renew:
    if: github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions: {contents: write}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: org/ragas-action@v1
        with: {record: true}
        env: {OPENAI_API_KEY: "${{ secrets.OPENAI_API_KEY }}"}
      - name: Commit the baseline to the branch that was chosen
        env: {GITHUB_TOKEN: "${{ github.token }}"}
        run: |
          git add evals/baseline.json
          git -c user.name=ragas-action -c user.email=ragas-action@invalid commit -m "Renew the baseline"
          git -c credential.helper="!echo username=x-access-token; echo password=\$GITHUB_TOKEN #" \
            push origin "HEAD:$GITHUB_REF"
