"""Tensors, operations and graphs, and the way that an op is defined and applied."""
