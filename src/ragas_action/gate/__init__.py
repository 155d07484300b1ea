"""The gate: a plan and its samples go in, and a decision of coded findings comes out.

It is pure, and blind to row order. `decide` puts the parts together, and docs/gate.md explains them.
"""

from ragas_action.gate.asks import Ask
from ragas_action.gate.decide import Gate

__all__ = ["Ask", "Gate"]
