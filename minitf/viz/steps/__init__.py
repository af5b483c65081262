"""Traces: a picture for each step of a traversal or of a run."""
