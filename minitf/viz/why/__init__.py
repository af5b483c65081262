"""Diagnoses: what is wrong with a gradient, and where."""
