"""Measures metrics against labels that people gave."""
