#!/usr/bin/env bash
# Scores the application, and then two pull requests against that result: mistake.patch and new-fare.patch.
# Exits 0 when the gate blocks both. Usage: demo.sh [CONFIG] [FOLDER FOR THE REPORTS]
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
config=${1:-ragas.yml}
mkdir -p "${2:-$here/.ragas/demo}"
out=$(cd "${2:-$here/.ragas/demo}" && pwd)

# A repository of its own, outside any CI job, so that no remote, baseline or event plays a part.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R "$here"/{app,docs,golden.jsonl} "$here"/*.yml "$copy"
cd "$copy"
unset "${!GITHUB_@}" "${!GIT_@}"
git init --quiet
git add .
git -c user.name=demo -c user.email=demo@example.com -c commit.gpgSign=false commit --quiet --no-verify -m Handbook

# Applies a patch, runs the check, which must fail, and takes the patch back.
pull_request() {
  local status=0
  cat "$here/$1"
  echo
  git apply "$here/$1"
  ragas-action run --config "$config" --baseline "$out/main/result.json" --out "$out/$2" || status=$?
  git apply --reverse "$here/$1"
  if [ "$status" -ne 1 ]; then
    printf '\nThe gate did not block %s: the run exited %s.\n' "$1" "$status" >&2
    exit 1
  fi
}

printf '\n== 1. The main branch\n\n'
ragas-action run --config "$config" --out "$out/main"

printf '\n== 2. A pull request with a mistake\n\n'
pull_request mistake.patch pull-request

printf '\n== 3. A question that broke\n\n'
worst=$(python3 -c 'import json, sys; print(json.load(sys.stdin)["findings"]["broke"][0])' <"$out/pull-request/result.json")
ragas-action show "$worst" --out "$out/pull-request"

printf '\n== 4. A pull request that changes a document\n\n'
pull_request new-fare.patch new-fare

printf '\nThe gate blocked the mistake, and found the question that the new fare puts out of date.\n'
printf 'The comments for the pull requests: %s and %s\n' "$out"/{pull-request,new-fare}/report.md
printf 'Every question, in a browser:       %s\n' "$out/pull-request/report.html"
