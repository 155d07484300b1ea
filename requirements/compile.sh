#!/bin/sh
# Writes the pinned files from pyproject.toml. Pins that still fit stay; with --upgrade, all move.
set -eu
cd "$(dirname "$0")"

pin() {
  uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate \
    "$@" >/dev/null
}

# A part of all.txt: the named packages and what they need. The action installs each when the source calls
# `packages.require` with its name. ragas needs scikit-network and scipy only to generate test sets.
group() {
  file=$1.txt
  shift
  printf '%s\n' "$@" | pin - --constraints all.txt --output-file "$file" \
    --no-emit-package scikit-network --no-emit-package scipy
}

pin ../pyproject.toml --all-extras --output-file all.txt "$@"
group core click jinja2 markdown-it-py numpy pathspec pydantic pyyaml regex requests
group scoring ragas 'openai[aiohttp]' langchain-community genai-prices rich
group anthropic anthropic
group bedrock boto3
group vertex anthropic 'google-auth[requests]' google-genai
group overlap nltk rapidfuzz sacrebleu
group matching networkx
group embeddings onnxruntime tokenizers huggingface-hub
group local-judge onnxruntime tokenizers huggingface-hub onnx safetensors py3langid
group http aiohttp
group prices genai-prices
group arrow pyarrow pandas
group excel openpyxl
group pdf 'pypdf[crypto]'
group terminal rich

echo uv | pin - --output-file uv.txt "$@"
