#!/usr/bin/env bash
# The model SDKs that applications use, whose calls the replay proxy must pass on and replay.
set -euo pipefail

if [ ! -f .rigs/sdks/installed ]; then
  uv venv -q --allow-existing .rigs/sdks/python
  uv pip install -q -p .rigs/sdks/python \
    openai 'anthropic[bedrock,vertex]' boto3 google-genai cohere ollama \
    langchain-openai langchain-anthropic litellm 'pydantic-ai-slim[google]' \
    llama-index-core llama-index-llms-openai llama-index-embeddings-openai
  npm install --prefix .rigs/sdks --no-audit --no-fund --ignore-scripts \
    openai@6.49.0 ai@6.0.347 @ai-sdk/anthropic@3.0.146
  touch .rigs/sdks/installed
fi
