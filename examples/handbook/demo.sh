#!/usr/bin/env bash
# Scores the application, applies mistake.patch, and scores it again against the first result.
# Exits 0 when the gate blocks the mistake. Usage: demo.sh [CONFIG] [FOLDER FOR THE REPORTS]
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
config=${1:-ragas.yml}
mkdir -p "${2:-$here/.ragas/demo}"
out=$(cd "${2:-$here/.ragas/demo}" && pwd)

# A copy outside any repository or CI job, so that no remote, baseline or event plays a part.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R "$here"/{app,docs,golden.jsonl} "$here"/*.yml "$copy"
cd "$copy"
unset "${!GITHUB_@}" "${!GIT_@}"

printf '\n== 1. The main branch\n\n'
ragas-action run --config "$config" --out "$out/main"

printf '\n== 2. A pull request\n\n'
cat "$here/mistake.patch"
git apply "$here/mistake.patch"
echo
status=0
ragas-action run --config "$config" --baseline "$out/main/result.json" --out "$out/pull-request" || status=$?

if [ "$status" -ne 1 ]; then
  printf '\nThe gate did not block the mistake: the run exited %s.\n' "$status" >&2
  exit 1
fi
printf '\n== 3. The question that broke worst\n\n'
worst=$(python3 -c 'import json, sys; print(json.load(sys.stdin)["findings"]["broke"][0])' <"$out/pull-request/result.json")
ragas-action show "$worst" --out "$out/pull-request"

printf '\nThe gate blocked the mistake.\n'
printf 'The comment for the pull request: %s\n' "$out/pull-request/report.md"
printf 'Every question, in a browser:     %s\n' "$out/pull-request/report.html"
