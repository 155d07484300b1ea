# The same application under a judge. Set OPENAI_API_KEY, or add the `url` of any compatible server.
dataset: golden.jsonl
documents: docs/
target:
  command: python3 app/answer.py
judge:
  model: gpt-4o-mini
metrics:
  correctness:                 # is the answer right?
  faithfulness: {min: 0.8}     # is it supported by the passages?
  passage_recall: {min: 0.8}   # was the sentence with the answer retrieved?
  mrr: {gate: false}           # how high was it ranked? This is only reported.
