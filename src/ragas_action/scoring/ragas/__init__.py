"""The only package that imports ragas. It is loaded when a score has to be computed, and not before."""
