"""Scoring a model on clip tables, the paper's ablations, and its plots."""
