#!/usr/bin/env bash
# The servers and libraries whose streams an http or python target must read.
set -euo pipefail

if [ ! -f .rigs/streams/installed ]; then
  uv venv -q --allow-existing .rigs/streams/python
  uv pip install -q -p .rigs/streams/python \
    'langgraph-cli[inmem]' langchain-core 'pydantic-ai-slim[ag-ui]' openai anthropic
  npm install --prefix .rigs/streams --no-audit --no-fund --ignore-scripts \
    ai4@npm:ai@4.3.19 ai6@npm:ai@6.0.347 zod@3
  touch .rigs/streams/installed
fi
