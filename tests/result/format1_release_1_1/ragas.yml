dataset: golden.jsonl
judge: {model: judge-1, url: "http://127.0.0.1:44209/v1"}
metrics: [faithfulness, answer_relevancy, context_recall, factual_correctness, nv_accuracy]
