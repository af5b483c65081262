"""Activations, convolution, pooling and losses."""
