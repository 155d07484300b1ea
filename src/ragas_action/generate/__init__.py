"""Drafts a golden set from documents."""
