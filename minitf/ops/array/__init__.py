"""Ops that make tensors, or move their elements about without computing."""
