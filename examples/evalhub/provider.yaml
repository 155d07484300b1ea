# Registers this adapter with EvalHub, in place of its own `ragas` provider. See README.md beside this file.
id: ragas
name: ragas-action
description: Scores a dataset of RAG answers with ragas, under an OpenAI-compatible judge.

runtime:
  k8s:
    image: ragas-action:1  # where you pushed the image
    entrypoint: [ragas-action, job]
    cpu_request: 250m
    memory_request: 512Mi
    cpu_limit: 1000m
    memory_limit: 2Gi
  local:
    # Local jobs share the server's working folder, so each writes its reports beside its own spec.
    command: ragas-action job --out "$(dirname "$EVALHUB_JOB_SPEC_PATH")/../results"

benchmarks:
  - id: ragas_rag_default
    name: Four metrics
    description: Whether answers are grounded and to the point, and passages precise and complete.
    category: rag_evaluation
    metrics: [faithfulness, answer_relevancy, context_precision, context_recall]
    tags: [ragas, rag]
    primary_score: {metric: faithfulness, lower_is_better: false}
    pass_criteria: {threshold: 0.5}

  - id: ragas_rag_full
    name: Eleven metrics
    description: The four, and seven more on correctness, entities, relevance and noise.
    category: rag_evaluation
    metrics:
      - faithfulness
      - answer_relevancy
      - context_precision
      - context_recall
      - answer_similarity
      - context_entity_recall
      - factual_correctness
      - noise_sensitivity
      - nv_accuracy
      - nv_context_relevance
      - nv_response_groundedness
    tags: [ragas, rag]
    primary_score: {metric: faithfulness, lower_is_better: false}
    pass_criteria: {threshold: 0.5}
