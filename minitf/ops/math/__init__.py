"""Arithmetic, functions of one variable, comparisons and reductions."""
