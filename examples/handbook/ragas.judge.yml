# The same application under a judge. Set OPENAI_API_KEY, or add `url` and `api_key_env` for another server.
dataset: golden.jsonl
target:
  command: python3 app/answer.py
judge:
  model: gpt-4o-mini
embeddings:
  provider: local
metrics:
  faithfulness: {min: 0.8}
  answer_relevancy:
  context_precision:
  context_recall: {min: 0.8}
