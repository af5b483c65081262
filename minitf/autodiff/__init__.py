"""Differentiation: `gradients` for graphs, `GradientTape` for eager code, and what builds on them."""
