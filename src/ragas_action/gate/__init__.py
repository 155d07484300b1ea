"""The gate: scores go in, and a decision of coded findings comes out. It is pure, and blind to row order.

A change is blocked when a mean drops by more than chance (`means`), or when what it reproducibly broke
outweighs what it reproducibly fixed (`rows`). `decide` puts the parts together; docs/gate.md explains them.
"""

from ragas_action.gate.decide import decide, next_samples
from ragas_action.gate.samples import carried_samples, samples_missing
from ragas_action.gate.scores import Ask, Scores

__all__ = ["Ask", "Scores", "carried_samples", "decide", "next_samples", "samples_missing"]
