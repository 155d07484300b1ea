"""A judge that needs no key: an entailment model on the CPU checks each sentence against the passages."""
