# Publishing the release v1.2.3 moves the tag v1, which workflows use, to its commit.
name: Release
on:
  release:
    types: [released]
permissions: {}
concurrency: release

jobs:
  move-major-tag:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions: {contents: write}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false, fetch-depth: 0}
      - name: Check the version, and move the tag if this is the newest of its line
        env:
          TAG: ${{ github.event.release.tag_name }}
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          grep -Fx "VERSION = \"${TAG#v}\"" src/ragas_action/version.py
          major=${TAG%%.*}
          newest=$(git tag --list "$major.*" --sort=version:refname | grep -E '^v[0-9.]+$' | tail -n 1)
          if [ "$newest" = "$TAG" ]; then
            git -c credential.helper="!echo username=x-access-token; echo password=\$GITHUB_TOKEN #" \
              push --force origin "HEAD:refs/tags/$major"
          fi
